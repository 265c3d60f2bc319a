models:
  - name: int_backup_policies
    description: One row per instance and backup type with a policy in DBTower now, enabled or not.
    config:
      meta:
        grain: [instance_id, backup_type]
    columns:
      - name: instance_id
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: backup_type
        description: FULL, LOG or PHYSICAL.
      - name: interval_minutes
        description: How often it should run.
      - name: is_enabled
        description: Whether it is switched on.
      - name: last_run_at
        description: When DBTower last ran it.
