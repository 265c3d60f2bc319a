models:
  - name: dim_query_plan
    description: >-
      One row per instance, query and plan that DBTower has captured. It captures one only when a query looks slow, so
      most queries have none.
    config:
      meta:
        grain: [instance_id, query_id, plan_hash]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: query_id
        data_type: varchar
        constraints: [{type: not_null}]
        description: The engine's query id, as text. With instance_id, joins to dim_query.
      - name: plan_hash
        data_type: varchar
        constraints: [{type: not_null}]
        description: DBTower's hash of the plan's shape.
      - name: plan_shape
        data_type: varchar
        description: The plan's operators and indexes, as DBTower writes them.
      - name: first_captured_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When the plan was first captured (UTC). It may have been in use before.
      - name: last_captured_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When the query last flipped to it (UTC), or else first_captured_at.
