models:
  - name: int_wait_batches
    description: One row per instance and batch of waits. The whole fleet's gaps give the collector's pace.
    config:
      meta:
        grain: [instance_id, captured_at]
    columns:
      - name: dt
        description: The UTC day.
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: captured_at
        description: When the batch was taken.
      - name: gap_seconds
        description: Time since the instance's batch before, on the same day.
