models:
  - name: mart_index_verdict
    description: >-
      One row per index on a current instance's newest list: whether anything used it in the last 90 days.
      Oracle reports no indexes.
    config:
      meta:
        grain: [instance_id, table_name, index_name]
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
      - name: as_of_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The newest published day. Its end is "now".
      - name: table_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The table or collection, without its schema.
      - name: index_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The index.
      - name: verdict
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          The first that applies of in_use, constraint_backed, insufficient_observation and candidate_unused.
      - name: total_scans
        data_type: bigint
        description: Scans counted in the window, as a lower bound. NULL if the engine gave no count.
      - name: last_used_dt
        data_type: date
        description: The last day in the window on which the counter was seen to have moved.
      - name: last_scan_count
        data_type: bigint
        description: The cumulative counter at the last reading. Not activity.
      - name: observation_days
        data_type: bigint
        constraints: [{type: not_null}]
        description: Days in the window with a scan count for this index.
      - name: is_unique
        data_type: boolean
        description: The index enforces uniqueness. MongoDB reports this only for _id_.
      - name: size_bytes
        data_type: bigint
        description: The index's size. NULL on MySQL and SQL Server.
      - name: reclaimable_bytes
        data_type: bigint
        description: size_bytes for a candidate_unused index, otherwise NULL.
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The verdict and its evidence in one sentence.
