models:
  - name: int_instance_targets
    description: >
      One row per instance, retired ones included, with the thresholds in force for it: a column for each
      key of the targets file.
    columns:
      - name: as_of_dt
        description: The newest published day. Every verdict takes its end as "now". NULL before the first one.
      - name: is_current
        description: The instance belongs in today's verdicts, being neither deleted nor switched off in DBTower.
