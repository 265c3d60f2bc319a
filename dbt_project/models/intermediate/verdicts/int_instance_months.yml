models:
  - name: int_instance_months
    description: >-
      One row per instance id and month with data: its probed time, sizes and database time, and which other
      instances' queries it repeats. So the monthly marts need not read every day of history.
