models:
  - name: fct_config_change_daily
    description: >-
      One row per known instance and UTC day, telling a configuration that did not change from one that was
      not collected.
    config:
      meta:
        grain: [instance_id, dt]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day.
      - name: config_status
        data_type: varchar
        constraints: [{type: not_null}]
        description: changed, unchanged or not_collected.
      - name: collections
        data_type: bigint
        constraints: [{type: not_null}]
        description: Times DBTower read the configuration.
      - name: collections_with_changes
        data_type: bigint
        constraints: [{type: not_null}]
        description: Those that found a change.
      - name: changes
        data_type: bigint
        description: Parameter changes found. NULL when not collected.
      - name: params_changed
        data_type: bigint
        description: Distinct parameters that changed. NULL when not collected.
      - name: has_baseline
        data_type: boolean
        constraints: [{type: not_null}]
        description: The instance's first collection, which has nothing to compare with, fell on this day.
      - name: gap_reason
        data_type: varchar
        description: Why collections are missing, as in fct_coverage_daily. NULL if none is.
