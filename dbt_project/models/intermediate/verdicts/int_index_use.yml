models:
  - name: int_index_use
    description: >-
      One row per instance and index seen in the last 15 months, with its family and what that instance saw of its
      use. A family is the indexes whose names differ only by a partition's suffix; any other index is its own.
      last_used_dt and watched_since_dt look 13 months back, and the other figures 90 days. `is_listed` says that
      the instance's newest list has it. `counted_days` has a bit for each day with a count.
