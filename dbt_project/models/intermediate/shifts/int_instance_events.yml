models:
  - name: int_instance_events
    description: >-
      One row per restart, failover, index that left the list, and table that passed a mark in size.
