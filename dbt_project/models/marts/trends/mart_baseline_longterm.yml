models:
  - name: mart_baseline_longterm
    description: >-
      Usual calls per hour over the last 26 weeks, by instance, query, weekday and UTC hour, for each current
      instance's 500 most called queries. This is what the write-back gives DBTower.
    config:
      meta:
        grain: [instance_id, query_id, dow, hour]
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
      - name: dow
        data_type: smallint
        constraints: [{type: not_null}]
        description: The UTC weekday, from Sunday = 0 to Saturday = 6.
      - name: hour
        data_type: smallint
        constraints: [{type: not_null}]
        description: The UTC hour, 0 to 23.
      - name: mean_delta_calls
        data_type: double
        constraints: [{type: not_null}]
        description: Mean calls per hour, over the hours that had calls.
      - name: stddev_delta_calls
        data_type: double
        constraints: [{type: not_null}]
        description: Their sample standard deviation, in calls per hour.
      - name: observations
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          Hours behind the mean. Each had calls, was observed for 50 to 70 minutes, and is scaled to 60.
      - name: as_of_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The newest published UTC day, on which the window ends.
