models:
  - name: int_trend_instances
    description: Each instance's targets, with which of its history the long questions may read.
    config:
      meta:
        grain: [instance_id]
    columns:
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: own_since_dt
        description: The first day whose facts cannot be those of an earlier instance with the same id.
