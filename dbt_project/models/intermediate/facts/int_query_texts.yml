models:
  - name: int_query_texts
    description: One row per distinct query text, however many days and instances have it.
    config:
      meta:
        grain: [text_hash]
    columns:
      - name: text_hash
        description: MD5 of the text.
      - name: query_text
        description: The text.
      - name: statement_text
        description: The text on one line and without comments. It is worked out here, so once for each text.
