title: Reliability
question: Was it up, and could it be restored?
cards:
  backup_gaps:
    title: Backup gaps
    about: Time from the last good full backup, on any node of the cluster, to the end of the newest published day.
    sql: |
      select * replace (
        case
          when not is_run_by_dbtower then 'not_run'
          when rpo_status = 'ok' then coalesce(problem, 'ok')
          else rpo_status
        end as rpo_status,
        if(rpo_status = 'ok' and problem is null, null, reason) as reason
      ),
      coalesce(overdue_since_at, problem_since_at) as since_at
      from mart_backup_rpo
      where true $fleet
      order by rpo_status = 'ok', rpo_status = 'not_run', gap_hours / allowed_gap_hours desc nulls first, instance_name
    columns:
      rpo_status: [Backups, status]
      instance_name: [Instance, instance]
      since_at: [Since, time]
      gap_hours: [Gap, hours]
      allowed_gap_hours: [Allowed, hours]
      log_status: [Log backups, status]
      last_verified_at: [Last verified, time]
      last_offsite_at: [Last off-site, time]
      reason: [Why, note]
    opens: instance_backups
    empty: There is no backup to judge.
    judged: from mart_backup_rpo
    unjudged: its collection is off, and it has no backup policy

  failed_backups:
    title: Failed backups
    about: Days on which a backup that DBTower ran failed, or failed its check. Newest first.
    when: past
    dates: [dt]
    sql: |
      select days.*, instance_name
      from $facts(fct_backup_daily) as days join dim_instance using (instance_id)
      where failed_runs + unsupported_runs + verify_failed_runs > 0 $fleet $period(dt, 90)
      order by dt desc, instance_name
    columns:
      instance_name: [Instance, instance]
      dt: [Day, day]
      failed_runs: [Failed, count]
      unsupported_runs: [Unsupported, count]
      verify_failed_runs: [Failed their check, count]
      full_success_runs: [Full backups that worked, count]
    opens: instance_backups
    empty: No backup failed on these days.
    judged: from $facts(fct_backup_daily) where true $period(dt, 90)
    unjudged: DBTower ran no backup of it

  error_budgets:
    title: Error budgets
    about: The last 30 days against each instance's uptime target, by the clock. Planned downtime spends no budget.
    sql: |
      select * replace (if(slo_status = 'meets' and down_since_at is null, null, reason) as reason)
      from mart_uptime_slo
      where true $fleet
      order by slo_status <> 'breach', slo_status = 'meets', error_budget_remaining_pct, instance_name
    columns:
      slo_status: [Uptime, status]
      instance_name: [Instance, instance]
      since_dt: [Since, day]
      window_uptime_pct: [Up, uptime]
      target_pct: [Target, uptime]
      downtime_minutes: [Down, minutes]
      planned_downtime_minutes: [Planned, minutes]
      error_budget_remaining_pct: [Budget left, percent]
      coverage_pct: [Time probed, percent]
      reason: [Why, note]
    opens: instance_uptime
    empty: There is no uptime to judge.
    rests_on: [health_sample]

  uptime_by_month:
    title: Uptime by month
    about: Each calendar month against the instance's target. A month counts whole, even if the dates cover a part of it.
    dates: [month, last_dt]
    sql: |
      select * replace (if(slo_status = 'meets', null, reason) as reason)
      from mart_uptime_monthly
      where true $fleet $period(month, last_dt, 90)
      order by month desc, slo_status <> 'breach', slo_status = 'meets', uptime_pct, instance_name
    columns:
      slo_status: [Uptime, status]
      instance_name: [Instance, instance]
      month: [Month, month]
      since_dt: [Since, day]
      uptime_pct: [Up, uptime]
      target_pct: [Target, uptime]
      downtime_minutes: [Down, minutes]
      outages: [Outages, count]
      coverage_pct: [Time probed, percent]
      reason: [Why, note]
    opens: instance_uptime
    empty: There is no uptime to judge in these months.
    rests_on: [health_sample]

  outages:
    title: Each outage
    about: Newest first. An outage that overran its planned window has a row for each part.
    dates: [dt, last_dt]
    sql: |
      select
        *,
        if(is_planned, 'planned', 'unplanned') as planning,
        case outcome when 'recovered' then 'Recovered' when 'ongoing' then 'Still down' else 'Not seen to end' end
          as ending,
        greatest(dt, cast(ended_at - interval 1 microsecond as date)) as last_dt
      from $facts(fct_outage)
      where true $fleet $period(dt, last_dt, 90)
      order by started_at desc, instance_name
    columns:
      planning: [Outage, status]
      instance_name: [Instance, instance]
      started_at: [From, time]
      ended_at: [To, time]
      duration_minutes: [Down, minutes]
      ending: [End]
    opens: instance_uptime
    empty: No outage was seen on these days.
    rests_on: [health_sample]

  silences:
    title: What was not observed
    about: Data that an instance should send, and that the newest published day lacks. No verdict covers it.
    sql: |
      from (
        from mart_collection where is_unobserved
        union all by name
        select instance_id, instance_name, 'off' as status, 'all but backups' as data_label,
          'Its collection is switched off in DBTower.' as reason
        from dim_instance
        where not collection_enabled and not is_retired
      )
      where true $fleet
      order by silent_hours desc nulls last, instance_name, table_name
    columns:
      status: [Collection, status]
      instance_name: [Instance, instance]
      data_label: [Data]
      last_sent_dt: [Last sent, day]
      reason: [Why, note]
    opens: instance_collection
    empty: Nothing that DBTower collects is missing on the newest published day.
    rests_on: [health_sample, query_snapshot, wait_event_snapshot, size_snapshot, index_usage_snapshot, config_snapshot]
