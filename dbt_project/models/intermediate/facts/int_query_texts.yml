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
