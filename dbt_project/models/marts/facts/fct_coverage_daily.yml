models:
  - name: fct_coverage_daily
    description: >-
      One row per instance, sampled source table and UTC day, with how much was observed and why not more.
    config:
      meta:
        grain: [instance_id, table_name, dt]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: table_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The source table.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day.
      - name: engine
        data_type: varchar
        description: The instance's engine on that day.
      - name: archived_rows
        data_type: bigint
        constraints: [{type: not_null}]
        description: Rows in the archive.
      - name: samples
        data_type: bigint
        constraints: [{type: not_null}]
        description: Batches in the archive.
      - name: expected_seconds
        data_type: bigint
        constraints: [{type: not_null}]
        description: How much of the day the instance was expected to be sampled.
      - name: observed_seconds
        data_type: bigint
        constraints: [{type: not_null}]
        description: How much of the day its samples cover.
      - name: coverage_pct
        data_type: double
        description: Observed over expected, 0 to 100. NULL when nothing was expected.
      - name: status
        data_type: varchar
        constraints: [{type: not_null}]
        description: complete, partial, silent or not_expected.
      - name: reason
        data_type: varchar
        description: >-
          Why not more. One of down, disabled, not_registered, deleted, purged, not_written, idle or
          unexplained, or NULL.
