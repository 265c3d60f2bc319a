models:
  - name: int_line_creeps
    description: >-
      One row per gradual change in a line's level between its steps.
