models:
  - name: int_query_lines
    description: >-
      One row per query id with calls. A line is one query through its successive ids, and `line_id` is the newest
      of them. first_at and last_at are the line's.
