models:
  - name: int_query_sightings
    description: >-
      One row per instance, query and day on which it was listed. It has the day's text, so a withdrawn day
      takes its text out of dim_query.
    config:
      meta:
        grain: [dt, instance_id, query_id]
    columns:
      - name: dt
        description: The UTC day.
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: query_id
        description: The engine's query id, as text. With instance_id, joins to dim_query.
      - name: text_hash
        description: MD5 of the day's first text in sort order, or NULL if it had none.
      - name: query_text
        description: That text, as the archive holds it.
      - name: used_rows
        description: The query's rows that staging passed on.
