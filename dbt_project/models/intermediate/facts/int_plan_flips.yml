models:
  - name: int_plan_flips
    description: One row per sighting whose plan differs from that query's sighting before.
    config:
      meta:
        grain: [flip_dt, instance_id, flip_id]
    columns:
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: query_id
        description: The engine's query id, as text. With instance_id, joins to dim_query.
      - name: flip_id
        description: DBTower's id of the sighting, which breaks ties in time.
      - name: flip_dt
        description: The UTC day of flipped_at.
      - name: flipped_at
        description: When DBTower saw the new plan, some minutes after the flip itself.
      - name: prev_plan_hash
        description: The plan before.
      - name: new_plan_hash
        description: The plan after.
      - name: prev_plan_shape
        description: The plan before, in one line.
      - name: new_plan_shape
        description: The plan after, in one line.
