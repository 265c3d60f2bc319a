models:
  - name: mart_config_change
    description: >-
      One row per change of a parameter, over all history. Changes marked as noise are listed for 30 days.
    config:
      meta:
        grain: [instance_id, dt, change_id]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: instance_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The instance's name in DBTower.
      - name: engine
        data_type: varchar
        constraints: [{type: not_null}]
        description: MYSQL, POSTGRESQL, MSSQL, MONGODB or ORACLE.
      - name: change_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: The id of the config_param_change row.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day of changed_at.
      - name: changed_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When DBTower noticed the change (UTC), usually within an hour of it.
      - name: param_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The parameter.
      - name: old_value
        data_type: varchar
        description: The value before. NULL if the parameter was added.
      - name: new_value
        data_type: varchar
        description: The value after. NULL if the parameter was removed.
      - name: change_kind
        data_type: varchar
        constraints: [{type: not_null}]
        description: CHANGED, ADDED or REMOVED.
      - name: is_noise
        data_type: boolean
        constraints: [{type: not_null}]
        description: >-
          The parameter changed on most collections of that day or of the 15 days around it, and at least four
          times.
      - name: reason
        data_type: varchar
        constraints: [{type: not_null}]
        description: The change in one sentence.
