models:
  - name: int_query_weekdays
    description: >-
      Usual calls over the last 26 weeks, one row per instance, query, weekday and hour that was observed twice or
      more. It is kept by weekday, so that a new day reads a seventh of those weeks' hours. `last_dt` is the
      weekday's newest day.
