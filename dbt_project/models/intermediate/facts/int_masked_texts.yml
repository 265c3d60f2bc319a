models:
  - name: int_masked_texts
    description: One row per text in dim_query and engine that ran it, so that each is masked only once.
    config:
      meta:
        grain: [text_hash, engine]
    columns:
      - name: text_hash
        description: MD5 of the text with its literals. Joins to int_query_texts.
      - name: engine
        description: The engine whose quoting it was read by, or '' for all of them.
      - name: masked_text
        description: The text with ? for each literal and for the words of each comment.
      - name: statement_text
        description: The masked text on one line and without comments.
      - name: statement_hash
        description: MD5 of statement_text.
