models:
  - name: int_backup_months
    description: >-
      One row per instance and month with backup runs: when each kind of run last started. It saves the verdict
      a scan of every run.
