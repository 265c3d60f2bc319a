models:
  - name: fct_restart
    description: >-
      One row per instance and hour in which its query counters began again or became another node's. The counters
      cannot tell a restart from a reset of the statistics, and MongoDB's show neither.
    config:
      meta:
        grain: [instance_id, dt, hour_at]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day of hour_at.
      - name: hour_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: The start of the hour (UTC).
      - name: is_failover
        data_type: boolean
        constraints: [{type: not_null}]
        description: The counters became another node's. Otherwise it was a restart or a reset.
