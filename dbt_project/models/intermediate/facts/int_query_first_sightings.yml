models:
  - name: int_query_first_sightings
    description: One row per month, instance and query, so that dim_query need not read every day of history.
    config:
      meta:
        grain: [month, instance_id, query_id]
    columns:
      - name: month
        description: The first day of the UTC month.
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: query_id
        description: The engine's query id, as text.
      - name: first_seen_dt
        description: The month's first day on which the query was listed.
      - name: text_hash
        description: MD5 of the text on the month's first day that had one.
