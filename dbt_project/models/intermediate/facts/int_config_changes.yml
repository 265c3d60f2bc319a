models:
  - name: int_config_changes
    description: One row per change of one parameter.
    config:
      meta:
        grain: [dt, instance_id, change_id]
    columns:
      - name: dt
        description: The UTC day.
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: change_id
        description: DBTower's id of the row. A reinstall may reuse it.
      - name: snapshot_id
        description: The collection that found it.
      - name: changed_at
        description: When DBTower noticed it, up to a collection after it was made.
      - name: param_name
        description: The parameter.
      - name: old_value
        description: Its value before, NULL if it was added.
      - name: new_value
        description: Its value after, NULL if it was removed.
      - name: change_kind
        description: CHANGED, ADDED or REMOVED.
