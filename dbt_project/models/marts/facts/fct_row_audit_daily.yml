models:
  - name: fct_row_audit_daily
    description: >-
      One row per UTC day and dated source table that has rows. archived_rows = used_rows + duplicate_rows +
      rejected_rows.
    config:
      meta:
        grain: [dt, table_name]
    columns:
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day.
      - name: table_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The source table.
      - name: archived_rows
        data_type: bigint
        constraints: [{type: not_null}]
        description: Rows in the archive.
      - name: used_rows
        data_type: bigint
        constraints: [{type: not_null}]
        description: Rows that staging passed on.
      - name: duplicate_rows
        data_type: bigint
        constraints: [{type: not_null}]
        description: Further rows under an id already archived. For backup_run, a run's superseded versions.
      - name: rejected_rows
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          Impossible rows, set aside. A counter was NaN, infinite or negative, or a needed value was missing.
