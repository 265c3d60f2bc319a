models:
  - name: mart_plan_regression
    description: >-
      One row per plan flip, over all history: the query's latency in the 3 days before it against the 3 after.
    config:
      meta:
        grain: [instance_id, query_id, flip_dt, flip_id]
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
      - name: flip_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: The id of the plan_snapshot row that showed the new plan.
      - name: query_id
        data_type: varchar
        constraints: [{type: not_null}]
        description: The engine's query id. Joins to dim_query.
      - name: query_text
        data_type: varchar
        description: The query's text, with its literals. NULL if it never made DBTower's list of top queries.
      - name: flip_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day of flipped_at.
      - name: flipped_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When DBTower saw the new plan (UTC). The flip itself may be earlier.
      - name: verdict
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          The first that applies of AMBIGUOUS (another flip within 3 days), PENDING (window unfinished, or too
          few calls), REGRESSED, IMPROVED and NEUTRAL.
      - name: prev_plan_hash
        data_type: varchar
        constraints: [{type: not_null}]
        description: Hash of the plan seen before.
      - name: new_plan_hash
        data_type: varchar
        constraints: [{type: not_null}]
        description: Hash of the new plan.
      - name: prev_plan_shape
        data_type: varchar
        description: DBTower's outline of the plan seen before.
      - name: new_plan_shape
        data_type: varchar
        description: DBTower's outline of the new plan.
      - name: before_calls
        data_type: bigint
        constraints: [{type: not_null}]
        description: Calls counted in the 72 hours before the hour of the flip.
      - name: after_calls
        data_type: bigint
        constraints: [{type: not_null}]
        description: Calls counted in the 71 hours after the hour of the flip.
      - name: before_avg_ms
        data_type: double
        description: Call-weighted mean latency before, in ms. NULL with no calls.
      - name: after_avg_ms
        data_type: double
        description: Call-weighted mean latency after, in ms. NULL with no calls.
      - name: latency_ratio
        data_type: double
        description: after_avg_ms over before_avg_ms. NULL if either is unknown or the latter is 0.
      - name: is_latest_flip
        data_type: boolean
        constraints: [{type: not_null}]
        description: No later flip of this query has been seen.
      - name: is_in_force
        data_type: boolean
        constraints: [{type: not_null}]
        description: It regressed, it is the query's latest flip, and the query still runs, and latency has not come back.
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The verdict and its evidence in one sentence.
