models:
  - name: int_capacity_days
    description: >-
      One row per current instance and measured day of its window: bytes in use, by the measure that its limit
      calls for.
