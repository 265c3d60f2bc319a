sources:
  - name: archive
    tables: [{name: build_days}]

models:
  - name: fct_samples
    columns:
      - {name: dt, data_type: date, description: The day's date.}
      - {name: instance_id, data_type: bigint}
      - {name: id, data_type: bigint}
      - {name: calls, data_type: bigint}
      - {name: rows_the_day_before, data_type: bigint}
  - name: fct_row_audit_daily
    columns:
      - {name: dt, data_type: date}
      - {name: table_name, data_type: varchar}
      - {name: archived_rows, data_type: bigint}
  - name: mart_total
    columns:
      - {name: samples, data_type: bigint}
      - {name: as_of_dt, data_type: date}
      - {name: target, data_type: double}
