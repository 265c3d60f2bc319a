models:
  - name: int_plan_latency
    description: >-
      One row per plan sighting with activity near it: the query's calls and latency in the 3 days on each side.
