models:
  - name: int_row_audit
    description: One row per UTC day, instance and dated source table that has rows. fct_row_audit_daily sums them.
    config:
      meta:
        grain: [dt, instance_id, table_name]
    columns:
      - name: dt
        description: The UTC day.
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: table_name
        description: The source table.
      - name: archived_rows
        description: Rows in the archive.
      - name: used_rows
        description: Rows that staging passed on.
      - name: duplicate_rows
        description: Further rows under an id already archived. For backup_run, a run's superseded versions.
      - name: rejected_rows
        description: Impossible rows, set aside.
