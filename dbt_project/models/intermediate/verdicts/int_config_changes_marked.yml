models:
  - name: int_config_changes_marked
    description: One row per change of a parameter, marked if the parameter changes on most collections.
