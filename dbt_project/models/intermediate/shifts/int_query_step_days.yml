models:
  - name: int_query_step_days
    description: >-
      One row per query and day on which its level may have stepped, judged from the 21 days before and the 14 from
      then on. `rise` is the step's size, as a positive difference of levels, and `direction` is 1 for slower and -1
      for faster. Short spells are listed too, so that those that recur can be recognised.
