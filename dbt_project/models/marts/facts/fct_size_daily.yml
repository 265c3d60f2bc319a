models:
  - name: fct_size_daily
    description: >-
      One row per instance, table name and UTC day, from the instance's last size batch of that day. DBTower
      lists the 200 largest tables.
    config:
      meta:
        grain: [instance_id, object_name, dt]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: object_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The table or collection. Tables of one name in several schemas are summed.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day.
      - name: total_bytes
        data_type: bigint
        constraints: [{type: not_null}]
        description: Data and index bytes together.
      - name: data_bytes
        data_type: bigint
        constraints: [{type: not_null}]
        description: Bytes of data. Uncompressed on MongoDB, without TOAST on PostgreSQL.
      - name: index_bytes
        data_type: bigint
        constraints: [{type: not_null}]
        description: Bytes of the table's indexes.
      - name: row_estimate
        data_type: bigint
        description: The engine's estimate of the rows, or NULL if it has none.
      - name: captured_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When the batch was taken (UTC).
