models:
  - name: int_config_evidence
    description: >-
      One row per instance and day with a mark, or a change that is not noise: latency and size in the 7 days on each side.
