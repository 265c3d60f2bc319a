title: Instance
question: How is this instance doing, and what happened to it?
scope: instance
cards:
  instance_findings:
    like: findings
    title: Its findings
    about: Most urgent first. Acknowledged findings come last.
    rows: 5

  instance_events:
    title: What happened
    about: Config changes, plan flips, outages and marks. Newest first.
    display: events
    rows: 5
    dates: [dt, last_dt]
    sql: |
      with changes as (
        select
          instance_id,
          changed_at,
          list(
            concat(param_name, ': ', coalesce(old_value, '(unset)'), ' → ', coalesce(new_value, '(unset)'))
            order by param_name
          ) as changes
        from mart_config_change
        where not is_noise
        group by all
      ),
      events as (
        select
          instance_id, changed_at as "at", 'config' as event,
          concat(array_to_string(changes[:3], ', '), ', and ' || nullif(greatest(len(changes) - 3, 0), 0) || ' more') as what
        from changes
        union all by name
        select instance_id, flipped_at as "at", 'flip' as event, reason as what, query_id
        from mart_plan_regression
        union all by name
        select
          instance_id, started_at as "at", 'outage' as event, ended_at,
          format(
            'Down for {}{:,} min{}',
            if(outcome = 'recovered', '', 'at least '),
            greatest(cast(round(duration_minutes) as bigint), 1),
            if(is_planned, ', as planned', '')
          ) as what
        from $facts(fct_outage)
        union all by name
        select instance_id, marked_at as "at", 'mark' as event, mark_text as what
        from fct_mark
      )
      select *, cast("at" as date) as dt, greatest(dt, cast(ended_at - interval 1 microsecond as date)) as last_dt
      from events
      where true $fleet $period(dt, last_dt, 90)
      order by "at" desc, instance_id, event, what
    columns:
      event: [Event, status]
      at: [When, time]
      query_id: [Query, query]
      what: [What, note]
    empty: No config change, plan flip, outage or mark is on record for these days.
    rests_on: [config_snapshot, query_snapshot, health_sample]

  instance_time:
    title: Database time
    about: The time spent in the queries that DBTower sampled, with the five heaviest apart.
    display: bar
    dates: [dt]
    by: query
    sql: |
      with days as (
        select instance_id, query_id, dt, delta_total_time_ms
        from $facts(fct_query_daily)
        where delta_total_time_ms is not null $fleet $period(dt, 90)
      ),
      heaviest as (
        select instance_id, query_id, query_id as named
        from days
        group by instance_id, query_id
        qualify row_number() over (partition by instance_id order by sum(delta_total_time_ms) desc, query_id) <= 5
      )
      select
        instance_id, dt, named as query_id, coalesce(named, 'Other') as query, sum(delta_total_time_ms) as total_time_ms
      from days left join heaviest using (instance_id, query_id)
      group by instance_id, dt, named
      order by instance_id, dt, named
    columns:
      dt: [Day, day]
      query: [Query, query]
      total_time_ms: [Database time, duration]
    evidence_for: [instance_slowdown, new_query, call_surge]
    empty: No query ran on these days.
    rests_on: [query_snapshot]

  instance_waits:
    title: Time waited
    about: Without idle waits, and with the five largest apart.
    display: bar
    optional: true
    dates: [dt]
    by: wait
    sql: |
      with days as (
        select instance_id, dt, event_label, delta_ms
        from $facts(fct_wait_event_daily)
        where not is_idle and delta_ms > 0 $fleet $period(dt, 90)
      ),
      largest as (
        select instance_id, event_label, event_label as named
        from days
        group by instance_id, event_label
        qualify row_number() over (partition by instance_id order by sum(delta_ms) desc, event_label) <= 5
      )
      select instance_id, dt, coalesce(named, 'Other') as wait, sum(delta_ms) as waited_ms
      from days left join largest using (instance_id, event_label)
      group by all
      order by instance_id, dt, wait
    columns:
      dt: [Day, day]
      wait: [Wait]
      waited_ms: [Time waited, duration]
    evidence_for: [instance_slowdown]
    empty: No wait but idle ones was sampled on these days.
    rests_on: [wait_event_snapshot]

  instance_sessions:
    like: instance_waits
    title: Sessions waiting
    about: The day's mean, without idle waits. PostgreSQL and MongoDB report sessions, not time.
    sql: |
      with days as (
        select instance_id, dt, event_label, sessions_seen / sum(samples) over (partition by instance_id, dt, event_name, category)
          as sessions
        from $facts(fct_wait_event_daily)
        where not is_idle and sessions_seen > 0 $fleet $period(dt, 90)
      ),
      largest as (
        select instance_id, event_label, event_label as named
        from days
        group by instance_id, event_label
        qualify row_number() over (partition by instance_id order by sum(sessions) desc, event_label) <= 5
      )
      select instance_id, dt, coalesce(named, 'Other') as wait, sum(sessions) as avg_sessions
      from days left join largest using (instance_id, event_label)
      group by all
      order by instance_id, dt, wait
    columns:
      dt: [Day, day]
      wait: [Wait]
      avg_sessions: [Sessions waiting, count]

  instance_size:
    title: Size and forecast
    about: The faint lines are the slowest and the fastest growth that the history allows.
    display: line
    dates: [dt]
    sql: |
      with tables as (
        select instance_id, dt, arg_max(total_bytes, captured_at) as table_bytes
        from $facts(fct_instance_size_daily)
        where true $fleet $period(dt, 90)
        group by all
      ),
      timeline as (
        select
          instance_id,
          dt,
          if(bool_or(observed_bytes <> table_bytes) over (partition by instance_id), observed_bytes, null) as used_bytes,
          if($is_now, columns('^forecast_'), null),
          limit_bytes
        from mart_capacity_timeline left join tables using (instance_id, dt)
        where dt >= $first_day(90) and (dt <= $last_day or $is_now) $fleet
      )
      from tables
      full join timeline as timeline (instance_id, dt, used_bytes, forecast_bytes, forecast_low_bytes, forecast_high_bytes)
        using (instance_id, dt)
      order by instance_id, dt
    columns:
      dt: [Day, day]
      table_bytes: [Tables, bytes]
      used_bytes: [Space used, bytes]
      forecast_bytes: [Forecast, bytes, forecast]
      forecast_low_bytes: [Slowest, bytes, edge]
      forecast_high_bytes: [Fastest, bytes, edge]
      limit_bytes: [Limit, bytes, limit]
    evidence_for: [capacity]
    empty: No size was measured on these days.
    rests_on: [size_snapshot]

  instance_uptime:
    title: Uptime
    about: The share of each day that it was up. Planned downtime shows too. A day without probes is left blank.
    display: line
    dates: [dt]
    sql: |
      select instance_id, dt, 100 * (1 - sum(down_seconds) / nullif(sum(observed_seconds), 0)) as uptime_pct, target_pct
      from $facts(fct_uptime_daily)
      left join (select instance_id, target_pct from mart_uptime_slo) using (instance_id)
      where true $fleet $period(dt, 90)
      group by all
      order by instance_id, dt
    columns:
      dt: [Day, day]
      uptime_pct: [Uptime, uptime]
      target_pct: [Target, uptime, limit]
    evidence_for: [availability]
    empty: It was not probed on these days.
    rests_on: [health_sample]

  instance_backups:
    title: Backups
    about: Those that DBTower ran on this node. A failure may be of a full or of a log backup.
    display: bar
    dates: [dt]
    sql: |
      select instance_id, dt, sum(full_success_runs) as succeeded, sum(failed_runs + unsupported_runs) as failed
      from $facts(fct_backup_daily)
      where true $fleet $period(dt, 90)
      group by all
      order by instance_id, dt
    columns:
      dt: [Day, day]
      succeeded: [Full backups, count]
      failed: [Failed, count]
    evidence_for: [backup]
    empty: DBTower ran no backup of it on these days.

  instance_log_backups:
    like: instance_backups
    title: Log backups
    about: Those that worked.
    optional: true
    sql: |
      select instance_id, dt, sum(success_runs - full_success_runs) as succeeded
      from $facts(fct_backup_daily)
      where success_runs > full_success_runs $fleet $period(dt, 90)
      group by all
      order by instance_id, dt
    columns:
      dt: [Day, day]
      succeeded: [Log backups, count]
    empty: DBTower took no log backup of it on these days.

  instance_queries:
    like: heaviest_queries
    opens: query_latency
    evidence_for: [new_query, call_surge]

  instance_slowdowns:
    like: slowdowns
    opens: query_latency
    evidence_for: [instance_slowdown, query_regression]

  instance_capacity:
    like: capacity
    title: Capacity
    about: Its present pace, carried forward to its limit. Where purges recur, its peaks.
    display: facts
    evidence_for: [capacity]

  instance_budget:
    like: error_budgets
    title: Error budget
    about: The last 30 days against its uptime target, by the clock. Planned downtime spends no budget.
    display: facts
    evidence_for: [availability]

  instance_outages:
    like: outages
    rows: 5
    evidence_for: [availability]

  instance_months:
    like: uptime_by_month
    rows: 4
    evidence_for: [availability]

  instance_backup_gap:
    like: backup_gaps
    title: Backup gap
    display: facts
    evidence_for: [backup]

  instance_changes:
    like: config_timeline
    rows: 5
    evidence_for: [config_impact]

  instance_flips:
    like: plan_flips
    rows: 5
    opens: query_plans
    evidence_for: [plan_regression, config_impact]

  instance_indexes:
    like: unused_indexes
    about: Not scanned on any node while watched, and not unique. Check each one first.
    rows: 5
    columns:
      tables: [Table]
      indexes: [Index]
      unused_since_dt: [No scan since, day]
      family_bytes: [To gain, bytes]
      reason: [Why, note]
      check_statement: [Check first with, code]
    evidence_for: [unused_index]

  instance_collection:
    title: What DBTower collects from it
    about: On the newest published day. No verdict covers what is missing.
    rows: 6
    sql: |
      select * replace (if(status = 'collected', null, reason) as reason)
      from mart_collection
      where true $fleet
      order by instance_id, not is_unobserved, data_label
    columns:
      status: [Collection, status]
      data_label: [Data]
      last_sent_dt: [Last sent, day]
      reason: [Why, note]
    evidence_for: [collection]
    empty: DBTower collects nothing from it.
    rests_on: [health_sample]

  instance_episodes:
    like: resolved
    title: Its findings that ended
