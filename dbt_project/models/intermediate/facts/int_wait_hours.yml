models:
  - name: int_wait_hours
    description: One row per instance, wait and hour, with what the instance's own samples say of it.
    config:
      meta:
        grain: [dt, instance_id, event_name, category, hour]
    columns:
      - name: dt
        description: The UTC day.
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: event_name
        description: The engine's name of the wait.
      - name: category
        description: The engine's class of the wait.
      - name: hour
        description: The UTC hour, 0 to 23.
      - name: is_gauge
        description: Whether the engine lists waiting sessions, and keeps no counters.
      - name: delta_ms
        description: Time waited. NULL for a gauge.
      - name: delta_count
        description: Number of waits. NULL for a gauge.
      - name: observed_seconds
        description: The length of the intervals that were counted. NULL for a gauge.
      - name: is_lower_bound
        description: Whether the counter rule may have missed some. NULL for a gauge.
      - name: sessions_seen
        description: The sum of the samples' counts. It means something only for a gauge.
