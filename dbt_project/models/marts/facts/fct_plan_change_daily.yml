models:
  - name: fct_plan_change_daily
    description: >-
      One row per instance and UTC day on which DBTower saw a query's plan change. A first sighting is no
      change.
    config:
      meta:
        grain: [instance_id, dt]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day.
      - name: plan_changes
        data_type: bigint
        constraints: [{type: not_null}]
        description: Flips seen. A to B and back to A is two.
      - name: queries_flipped
        data_type: bigint
        constraints: [{type: not_null}]
        description: Distinct queries that flipped.
