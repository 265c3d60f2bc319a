models:
  - name: int_plan_sightings
    description: One row per plan that DBTower recorded, whether a first sighting or a flip.
    config:
      meta:
        grain: [dt, instance_id, sighting_id]
    columns:
      - name: dt
        description: The UTC day.
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: query_id
        description: The engine's query id, as text. With instance_id, joins to dim_query.
      - name: sighting_id
        description: DBTower's id of the row, which breaks ties in time.
      - name: captured_at
        description: When the plan was seen.
      - name: plan_hash
        description: SHA-256 of the shape.
      - name: plan_shape
        description: The plan in one line.
