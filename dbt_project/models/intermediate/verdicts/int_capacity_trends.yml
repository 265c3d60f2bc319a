models:
  - name: int_capacity_trends
    description: >-
      One row per instance with two measured days or more: its Theil-Sen trend, and the spread around it.
