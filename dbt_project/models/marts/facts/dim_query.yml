models:
  - name: dim_query
    description: One row per instance and query, with its text. The facts carry no text.
    config:
      meta:
        grain: [instance_id, query_id]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: query_id
        data_type: varchar
        constraints: [{type: not_null}]
        description: The engine's query id, as text.
      - name: query_text
        data_type: varchar
        description: >-
          The text, from the first day that had one. On SQL Server, Oracle and MongoDB it is one raw example, with
          literals. MySQL and PostgreSQL normalize it, but PostgreSQL keeps comments, and the literals of DO blocks
          and other utility statements. Show masked_text in its place.
      - name: first_seen_dt
        data_type: date
        constraints: [{type: not_null}]
        description: The first UTC day on which the query was in DBTower's top list.
      - name: title
        data_type: varchar
        constraints: [{type: not_null}]
        description: >-
          The start of masked_text on one line, without comments, in 80 characters at most. Queries of one instance
          that start alike show where they differ, or else their ids. So it can change when another query appears.
      - name: masked_text
        data_type: varchar
        description: >-
          The text with ? for each literal, for the words of each comment, and for any part that cannot be understood.
          Names, keywords, placeholders and layout are kept.
      - name: is_stored_masked
        data_type: boolean
        constraints: [{type: not_null}]
        description: >-
          Whether query_text itself has ? in place of its literals, as under LAKEHOUSE_MASK_LITERALS. Another query
          with the same text may then be a different statement.
