models:
  - name: int_line_shifts
    description: One row per step or creep that is more than the end of another, with its own end.
