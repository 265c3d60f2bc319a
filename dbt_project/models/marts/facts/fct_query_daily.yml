models:
  - name: fct_query_daily
    description: >-
      One row per instance, query and UTC day, the exact sum of its hours in fct_query_hourly. No row means
      unknown, not idle.
    config:
      meta:
        grain: [instance_id, query_id, dt]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: query_id
        data_type: varchar
        constraints: [{type: not_null}]
        description: The engine's query id, as text. With instance_id, joins to dim_query.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day.
      - name: delta_calls
        data_type: bigint
        constraints: [{type: not_null}]
        description: Calls made, by the counter rule.
      - name: delta_total_time_ms
        data_type: decimal(18, 3)
        constraints: [{type: not_null}]
        description: >-
          Time spent in those calls, in ms. On MongoDB, the calls at the profiler window's mean latency.
      - name: delta_rows_examined
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          Work done by those calls. Rows examined on MySQL, rows returned or affected on PostgreSQL, page
          reads on SQL Server, buffer gets on Oracle, documents examined on MongoDB.
      - name: avg_latency_ms
        data_type: double
        description: >-
          Mean time per call, in ms, or NULL with no calls. To average over rows, divide sum(latency_time_ms)
          by sum(latency_calls).
      - name: latency_calls
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          The weight of avg_latency_ms. Equal to delta_calls, except on MongoDB, where it is the profiler
          window's calls summed over the samples and so is no count of traffic.
      - name: latency_time_ms
        data_type: decimal(18, 3)
        constraints: [{type: not_null}]
        description: >-
          The time that goes with latency_calls, in ms. Equal to delta_total_time_ms, except on MongoDB.
      - name: observed_seconds
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          Length of the intervals that were counted. An interval belongs to its closing sample, so after a gap
          this can exceed the day.
      - name: is_lower_bound
        data_type: boolean
        constraints: [{type: not_null}]
        description: >-
          Calls may be missing, because of a restart, a counter that fell, a series that entered or left the
          top list, or MongoDB's sliding window.
