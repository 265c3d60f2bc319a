models:
  - name: fct_mark
    description: >-
      One row per mark and instance that it applies to: a deploy or another event, recorded with `lakehouse mark`. A
      mark that applies to no known instance has no row.
    config:
      meta:
        grain: [mark_id, instance_id]
    columns:
      - name: mark_id
        data_type: varchar
        constraints: [{type: not_null}]
        description: The mark's id, as `lakehouse mark --list` shows it.
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance, under its latest registration. Joins to dim_instance.
      - name: instance_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The instance's name in DBTower.
      - name: engine
        data_type: varchar
        constraints: [{type: not_null}]
        description: MYSQL, POSTGRESQL, MSSQL, MONGODB or ORACLE.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day of marked_at. It may be after the newest published day.
      - name: marked_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When the event happened (UTC).
      - name: mark_text
        data_type: varchar
        constraints: [{type: not_null}]
        description: What happened, in the words of whoever marked it.
      - name: applies_to
        data_type: varchar
        constraints: [{type: not_null}]
        description: The filters that it was recorded with, in words, or "the whole fleet".
      - name: is_fleet_wide
        data_type: boolean
        constraints: [{type: not_null}]
        description: It was recorded with no filter.
      - name: is_routine
        data_type: boolean
        constraints: [{type: not_null}]
        description: >-
          The instance has marks on 6 or more of the 15 days around this one, so one is near whatever happens. It is a
          suspect only for what began within hours.
      - name: recorded_at
        data_type: timestamp
        constraints: [{type: not_null}]
        description: When it was recorded (UTC).
      - name: recorded_by
        data_type: varchar
        constraints: [{type: not_null}]
        description: The operating system's user who recorded it.
