models:
  - name: int_query_shifts
    description: The rows of int_line_shifts, with their cost and the other queries that shifted with them.
