models:
  - name: mart_query_regression
    description: >-
      One row per query with enough calls in both the last 7 days and the 30 before, slower or not. Instances
      that are deleted or no longer collected are left out.
    config:
      meta:
        grain: [instance_id, query_id]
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
        description: The engine's query id, as text. With instance_id, joins to dim_query.
      - name: as_of_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The newest published UTC day, on which the window ends.
      - name: recent_calls
        data_type: bigint
        constraints: [{type: not_null}]
        description: Calls in the last 7 days.
      - name: prior_calls
        data_type: bigint
        constraints: [{type: not_null}]
        description: Calls in the 30 days before.
      - name: recent_days
        data_type: bigint
        constraints: [{type: not_null}]
        description: Days with a latency in the last 7 days.
      - name: prior_days
        data_type: bigint
        constraints: [{type: not_null}]
        description: Days with a latency in the 30 days before.
      - name: recent_avg_latency_ms
        data_type: double
        constraints: [{type: not_null}]
        description: Mean time per call in the last 7 days, in ms, weighted by calls.
      - name: prior_avg_latency_ms
        data_type: double
        constraints: [{type: not_null}]
        description: Mean time per call in the 30 days before, in ms, weighted by calls.
      - name: latency_increase_ms
        data_type: double
        constraints: [{type: not_null}]
        description: The recent mean minus the prior mean, in ms.
      - name: increase_pct
        data_type: double
        description: The increase as a percentage of the prior mean. NULL when that was 0 ms.
      - name: noise_ms
        data_type: double
        description: >-
          Standard deviation of the daily means in the 30 days before, weighted by calls, in ms. NULL with
          under 3 days.
      - name: extra_time_ms
        data_type: double
        constraints: [{type: not_null}]
        description: The increase times recent_calls, in ms. More traffic at the same latency adds none.
      - name: is_regression
        data_type: boolean
        constraints: [{type: not_null}]
        description: >-
          The rise is at least query_regression_pct (30%) and is either more than query_noise_factor (2) times
          noise_ms or comes with a slowdown in mart_query_shift.
      - name: rank_in_fleet
        data_type: bigint
        constraints: [{type: not_null}]
        description: 1 for the most extra time spent.
      - name: rank_in_instance
        data_type: bigint
        constraints: [{type: not_null}]
        description: The same order among the instance's own queries.
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The change and how it was judged, in one sentence.
