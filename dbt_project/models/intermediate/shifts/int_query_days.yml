models:
  - name: int_query_days
    description: >-
      One row per query and day with calls. `level` is the logarithm of the latency of the day's median call, going
      by hourly means. `usual_calls` is the median hour's calls times the hours with calls.
