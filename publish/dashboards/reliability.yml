title: Reliability
question: Was it up, and could it be restored?
cards:
  backup_gaps:
    title: Backup gaps
    about: Time from the last good full backup to the end of the newest published day.
    sql: |
      select * replace (if(rpo_status = 'ok', null, reason) as reason)
      from mart_backup_rpo
      where true $fleet
      order by rpo_status = 'ok', gap_hours / allowed_gap_hours desc nulls first, instance_name
    columns:
      rpo_status: [Backups, status]
      instance_name: [Instance, instance]
      gap_hours: [Gap, hours]
      allowed_gap_hours: [Allowed, hours]
      log_status: [Log backups, status]
      last_verified_at: [Last verified, time]
      last_offsite_at: [Last off-site, time]
      reason: [Why, note]
    empty: DBTower lists no such instance now.

  error_budgets:
    title: Error budgets
    about: The last 30 days against each instance's uptime target.
    sql: |
      select * replace (if(slo_status = 'meets', null, reason) as reason)
      from mart_uptime_slo
      where true $fleet
      order by slo_status <> 'breach', slo_status = 'meets', error_budget_remaining_pct, instance_name
    columns:
      slo_status: [Uptime, status]
      instance_name: [Instance, instance]
      window_uptime_pct: [Up, uptime]
      target_pct: [Target, uptime]
      downtime_minutes: [Down, minutes]
      error_budget_remaining_pct: [Budget left, percent]
      coverage_pct: [Hours sampled, percent]
      reason: [Why, note]
    opens: uptime_by_day
    empty: DBTower collects from no such instance now.

  uptime_by_day:
    title: Uptime by day
    about: The share of each day's health probes that succeeded. A day without probes is unknown, and left blank.
    display: line
    subjects: |
      select instance_id, instance_name, engine, target_pct, instance_name as subject, reason as caption
      from mart_uptime_slo
      where true $fleet
      order by slo_status <> 'breach', slo_status = 'meets', error_budget_remaining_pct, instance_name
    sql: |
      from fct_uptime_daily join chosen using (instance_id)
      where true $period(dt, 30)
      order by position, dt
    columns:
      dt: [Day, day]
      uptime_pct: [Uptime, uptime]
      target_pct: [Target, uptime, limit]
    empty: No health probe was made of such an instance on these days.
