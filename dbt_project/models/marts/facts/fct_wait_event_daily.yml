models:
  - name: fct_wait_event_daily
    description: >-
      One row per instance, wait event, category and UTC day. MySQL, SQL Server and Oracle give time waited;
      PostgreSQL and MongoDB give sessions waiting. Notice rows and free tickets are left out.
    config:
      meta:
        grain: [instance_id, event_name, category, dt]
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
      - name: is_gauge
        data_type: boolean
        constraints: [{type: not_null}]
        description: The engine reports sessions waiting (read avg_sessions), not time waited (read delta_ms).
      - name: delta_ms
        data_type: decimal(18, 3)
        description: Time waited, in ms, by the counter rule. NULL for a gauge or when no interval closed.
      - name: delta_count
        data_type: bigint
        description: Waits made, by the counter rule. NULL for a gauge or when no interval closed.
      - name: last_ms
        data_type: decimal(18, 3)
        constraints: [{type: not_null}]
        description: >-
          The cumulative time at the day's last sample, in ms. Not the day's activity. Always 0 for a gauge.
      - name: avg_sessions
        data_type: double
        description: For a gauge, the mean sessions in this wait, sessions_seen over samples. Otherwise NULL.
      - name: sessions_seen
        data_type: bigint
        description: For a gauge, sessions in this wait summed over the day's samples. Otherwise NULL.
      - name: samples
        data_type: bigint
        constraints: [{type: not_null}]
        description: >-
          The instance's wait samples that day, the same on each of its rows. On PostgreSQL it includes an
          estimate of the idle ticks, which write no row.
      - name: observed_seconds
        data_type: bigint
        constraints: [{type: not_null}]
        description: Length of the intervals that were counted. For a gauge, the time its samples stand for.
      - name: is_lower_bound
        data_type: boolean
        constraints: [{type: not_null}]
        description: Waits may be missing, because of a restart, a counter that fell, or no interval to count.
      - name: is_idle
        data_type: boolean
        constraints: [{type: not_null}]
        description: A process sleeps in this wait until it has work, so it delays no query.
      - name: event_label
        data_type: varchar
        constraints: [{type: not_null}]
        description: event_name, in English where DBTower stores it in Korean.
