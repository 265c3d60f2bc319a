models:
  - name: int_query_steps
    description: >-
      The rows of int_query_step_days, each dated to the hour and measured. `measured_until` is the step's end if it
      has_ended, and otherwise the last hour that was looked at.
