models:
  - name: mart_query_traffic
    description: >-
      One row per query of a current instance that is new and heavy, or whose calls have surged and stayed high.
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
        description: The query's newest id, if it has had several. With instance_id, joins to dim_query.
      - name: kind
        data_type: varchar
        constraints: [{type: not_null}]
        description: new_query or call_surge.
      - name: since_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day on which the query first ran, or the first day of the surge.
      - name: before_calls_per_day
        data_type: double
        description: Calls on the median day before the surge. NULL for a new query.
      - name: calls_per_day
        data_type: double
        constraints: [{type: not_null}]
        description: Calls on the median day since.
      - name: calls_ratio
        data_type: double
        description: calls_per_day over before_calls_per_day.
      - name: share_pct
        data_type: double
        description: A new query's share of the time of its instance's listed queries, on the median day.
      - name: extra_ms_per_day
        data_type: double
        constraints: [{type: not_null}]
        description: The time that the added calls take a day, in ms.
      - name: as_of_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The newest published day. Its end is "now".
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The change and its cost in one sentence.
