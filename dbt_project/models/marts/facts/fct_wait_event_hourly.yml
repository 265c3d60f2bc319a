models:
  - name: fct_wait_event_hourly
    description: >-
      One row per instance, wait event, category and UTC hour in which an interval closed (MySQL, SQL Server and
      Oracle) or a sample listed the event (PostgreSQL and MongoDB). delta_ms, delta_count and sessions_seen add
      up to fct_wait_event_daily.
    config:
      meta:
        grain: [instance_id, event_name, category, dt, hour]
    columns:
      - name: instance_id
        data_type: bigint
        constraints: [{type: not_null}]
        description: DBTower's id of the instance. Joins to dim_instance.
      - name: event_name
        data_type: varchar
        constraints: [{type: not_null}]
        description: The engine's name for the wait.
      - name: category
        data_type: varchar
        constraints: [{type: not_null}]
        description: The engine's class of the wait, or unknown.
      - name: dt
        data_type: date
        constraints: [{type: not_null}]
        description: The UTC day.
      - name: hour
        data_type: integer
        constraints: [{type: not_null}]
        description: The UTC hour, 0 to 23.
      - name: is_gauge
        data_type: boolean
        constraints: [{type: not_null}]
        description: The engine reports sessions waiting (read avg_sessions), not time waited (read delta_ms).
      - name: delta_ms
        data_type: decimal(18, 3)
        description: Time waited, in ms, by the counter rule. NULL for a gauge.
      - name: delta_count
        data_type: bigint
        description: Waits made, by the counter rule. NULL for a gauge.
      - name: avg_sessions
        data_type: double
        description: For a gauge, the mean sessions in this wait, sessions_seen over samples. Otherwise NULL.
      - name: sessions_seen
        data_type: bigint
        description: For a gauge, sessions in this wait summed over the hour's samples. Otherwise NULL.
      - name: samples
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          The instance's wait samples that hour, the same on each of its rows. On PostgreSQL it includes an
          estimate of the idle ticks, which write no row. A wholly idle hour has no row, so hours can add up to
          less than the day.
      - name: observed_seconds
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          Length of the intervals that were counted, which after a gap can exceed the hour. For a gauge, the
          time its samples stand for.
      - name: is_lower_bound
        data_type: boolean
        constraints: [{type: not_null}]
        description: Waits may be missing, because of a restart, a failover or a counter that fell.
      - name: is_idle
        data_type: boolean
        constraints: [{type: not_null}]
        description: A process sleeps in this wait until it has work, so it delays no query.
      - name: event_label
        data_type: varchar
        constraints: [{type: not_null}]
        description: event_name, in English where DBTower stores it in Korean.
      - name: category_label
        data_type: varchar
        constraints: [{type: not_null}]
        description: category, in English where DBTower stores it in Korean.
