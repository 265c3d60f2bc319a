models:
  - name: fct_instance_size_daily
    description: >-
      One row per instance and UTC day, from its last size batch of that day, with the volume's figures.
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
      - name: total_bytes
        data_type: bigint
        constraints: [{type: not_null}]
        description: Data and index bytes of the listed tables. Not disk usage.
      - name: objects
        data_type: bigint
        constraints: [{type: not_null}]
        description: Tables in the batch.
      - name: volume_total_bytes
        data_type: bigint
        description: Size of the volumes on SQL Server, allocated data files on Oracle, otherwise NULL.
      - name: volume_available_bytes
        data_type: bigint
        description: Free space on the volumes on SQL Server, otherwise NULL.
      - name: max_bytes
        data_type: bigint
        description: The autoextend ceiling on Oracle, otherwise NULL.
      - name: captured_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When the batch was taken (UTC).
      - name: is_lower_bound
        data_type: boolean
        constraints: [{type: not_null}]
        description: Tables may be missing from total_bytes, because the list was full or a row was rejected.
