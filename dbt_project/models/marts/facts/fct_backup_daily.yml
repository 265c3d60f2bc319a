models:
  - name: fct_backup_daily
    description: >-
      One row per instance and UTC day on which a backup run by DBTower started, with each run as last seen.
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
      - name: total_runs
        data_type: bigint
        constraints: [{type: not_null}]
        description: Runs started.
      - name: success_runs
        data_type: bigint
        constraints: [{type: not_null}]
        description: Runs that succeeded, of any type.
      - name: failed_runs
        data_type: bigint
        constraints: [{type: not_null}]
        description: Runs that failed.
      - name: unsupported_runs
        data_type: bigint
        constraints: [{type: not_null}]
        description: Runs that the engine could not make, neither success nor failure.
      - name: verified_runs
        data_type: bigint
        constraints: [{type: not_null}]
        description: Runs that have since passed verification.
      - name: verify_failed_runs
        data_type: bigint
        constraints: [{type: not_null}]
        description: Runs that have since failed verification.
      - name: full_success_runs
        data_type: bigint
        constraints: [{type: not_null}]
        description: Successful FULL, PHYSICAL or untyped runs.
      - name: offsite_runs
        data_type: bigint
        constraints: [{type: not_null}]
        description: Successful runs with an off-site copy.
      - name: last_started_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When the day's last run started (UTC).
