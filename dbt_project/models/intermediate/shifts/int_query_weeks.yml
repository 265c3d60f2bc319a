models:
  - name: int_query_weeks
    description: >-
      One row per query and week (from Monday) with calls, holding the medians of its days. Creeps and the ends of
      old shifts are read from these, so that no daily run reads all days.
