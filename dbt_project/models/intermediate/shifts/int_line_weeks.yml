models:
  - name: int_line_weeks
    description: >-
      The rows of int_query_weeks for the lines whose level has ever moved enough to hold a shift. `min_rise` is the
      target query_regression_pct as a difference of levels.
