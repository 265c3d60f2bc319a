models:
  - name: mart_query_shift
    description: >-
      One row per lasting change in a query's latency, slower or faster, over all history. A recovery is the end of
      its slowdown, not a row.
    config:
      meta:
        grain: [instance_id, query_id, onset_at, shape, is_slower]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: instance_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The instance's name in DBTower.
      - name: engine
        data_type: varchar
        constraints: [{type: not_null}]
        description: MYSQL, POSTGRESQL, MSSQL, MONGODB or ORACLE.
      - name: query_id
        data_type: varchar
        constraints: [{type: not_null}]
        description: The query's newest id, if it has had several. With instance_id, joins to dim_query.
      - name: onset_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: The first hour at the new level (UTC). For a creep it is good to a week or two.
      - name: shape
        data_type: varchar
        constraints: [{type: not_null}]
        description: step, or creep for a change that took weeks.
      - name: is_slower
        data_type: boolean
        constraints: [{type: not_null}]
        description: Latency rose. Otherwise it fell.
      - name: before_avg_ms
        data_type: double
        constraints: [{type: not_null}]
        description: Mean time per call in the week before a step, or at the start of a creep, in ms.
      - name: after_avg_ms
        data_type: double
        constraints: [{type: not_null}]
        description: Mean time per call in a step's first week, or at the far end of a creep, in ms.
      - name: latency_ratio
        data_type: double
        description: after_avg_ms over before_avg_ms. NULL when that was 0 ms.
      - name: is_in_force
        data_type: boolean
        constraints: [{type: not_null}]
        description: Latency had not come back when the instance was last observed, and the query still ran.
      - name: ended_at
        data_type: timestamp
        description: When latency came back, or the query last ran (UTC). NULL while the shift is in force.
      - name: current_avg_ms
        data_type: double
        description: Mean time per call lately, in ms. NULL once the shift has ended.
      - name: extra_time_ms
        data_type: double
        constraints: [{type: not_null}]
        description: >-
          The change in latency times the calls from the onset to the end or to now, in ms. Negative for a speed-up.
      - name: extra_ms_per_day
        data_type: double
        description: >-
          current_avg_ms less before_avg_ms, times the recent calls a day. NULL once the shift has ended.
      - name: previous_query_id
        data_type: varchar
        description: The id that the same text had until the onset, if the id changed then.
      - name: other_queries
        data_type: bigint
        constraints: [{type: not_null}]
        description: How many other queries of the instance shifted the same way at the same time.
      - name: instance_onset_at
        data_type: timestamp
        description: >-
          Set when most of the instance's queries shifted together: the onset that they share.
      - name: suspects
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          What happened near the onset, best first, separated by semicolons. Empty if nothing did. It is a
          correlation, not proof of cause.
      - name: as_of_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The newest published day. Its end is "now".
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The change, its cost and its first suspect in one sentence.
