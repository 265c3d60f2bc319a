models:
  - name: int_wait_days
    description: One row per instance, wait and day on which it was listed.
    config:
      meta:
        grain: [dt, instance_id, event_name, category]
    columns:
      - name: dt
        description: The UTC day.
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: event_name
        description: The engine's name of the wait.
      - name: category
        description: The engine's class of the wait.
      - name: engine
        description: The instance's engine on that day.
      - name: is_gauge
        description: Whether the engine lists waiting sessions, and keeps no counters.
      - name: sessions_seen
        description: The sum of the samples' counts. It means something only for a gauge.
      - name: last_ms
        description: The counter of time in the day's last sample.
