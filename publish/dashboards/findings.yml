title: Findings
question: What needs attention?
cards:
  findings:
    title: What to do today
    about: Everything that needs attention, most urgent first. Acknowledged findings come last.
    display: list
    rows: 20
    complete: true
    sql: |
      select
        *,
        if(kind = 'backup', subject, upper(kind[1]) || replace(kind[2:], '_', ' ')) as topic,
        if(kind in ('backup', 'capacity', 'availability') or query_id is not null, null, subject) as concerns,
        ack_reason || coalesce(' (until ' || ack_until_dt || ')', '') as acknowledgement
      from mart_findings
      where true $fleet
      order by state = 'acknowledged', priority
    columns:
      severity: [Urgency, status]
      state: [State, status]
      instance_name: [Instance, instance]
      topic: [Topic, finding]
      concerns: [Concerns, code]
      query_id: [Query, query]
      evidence: [Evidence]
      since_dt: [Since, day]
      reason: [Why, note]
      action: [Next step, note]
      acknowledgement: [Acknowledged, note]
      finding_id: [Id, label]
    empty: No verdict calls for action.
    rests_on: &all [health_sample, query_snapshot, wait_event_snapshot, size_snapshot, index_usage_snapshot, config_snapshot]

  findings_then:
    title: Findings that were open on these days
    about: Each as it was last seen. Their history begins with the first run that kept it.
    when: past
    dates: [first_seen_dt, open_until_dt]
    sql: |
      from (
        select
          instance_id, instance_name, query_id, finding_id, kind, severity, state, evidence,
          first_seen_dt, resolved_dt, end_reason, end_detail,
          if(resolved_dt is null, null, last_seen_dt) as open_until_dt,
          if(kind = 'backup', subject, upper(kind[1]) || replace(kind[2:], '_', ' ')) as topic,
          if(kind in ('backup', 'capacity', 'availability') or query_id is not null, null, subject) as concerns
        from mart_finding_history
      )
      where true $fleet $period(first_seen_dt, open_until_dt, 90)
      order by list_position(['critical', 'warning'], severity) nulls last, first_seen_dt desc, finding_id
    columns:
      severity: [Urgency, status]
      instance_name: [Instance, instance]
      topic: [Topic, finding]
      concerns: [Concerns, code]
      query_id: [Query, query]
      first_seen_dt: [First seen, day]
      resolved_dt: [Ended, day]
      end_reason: [How, status]
      finding_id: [Id, label]
    empty: No finding is on record for these days.
    judged: &recorded |
      from dim_instance
      where $last_day >= (select least(min(first_seen_dt), $newest_day) from mart_finding_history)
    unjudged: &not_recorded findings were not yet recorded then
    rests_on: *all

  breaches:
    title: Missed uptime targets
    about: By calendar month. A month counts whole, even if the dates cover a part of it.
    when: past
    dates: [month, last_dt]
    sql: |
      from mart_uptime_monthly
      where slo_status = 'breach' $fleet $period(month, last_dt, 90)
      order by month desc, uptime_pct, instance_name
    columns:
      instance_name: [Instance, instance]
      month: [Month, month]
      uptime_pct: [Up, uptime]
      target_pct: [Target, uptime]
      downtime_minutes: [Down, minutes]
      since_dt: [Breached on, day]
      reason: [Why, note]
    opens: instance_uptime
    empty: No uptime target was missed in these months. One that is not over counts once its whole budget is spent.
    judged: from mart_uptime_monthly where slo_status <> 'insufficient_coverage' $period(month, last_dt, 90)
    unjudged: it was probed too little to judge
    rests_on: [health_sample]

  resolved:
    title: Findings that ended
    about: Newest first. Only one that recovered counts as fixed.
    rows: 5
    dates: [resolved_dt]
    sql: |
      select
        instance_id, instance_name, query_id, finding_id, kind, first_seen_dt, resolved_dt, end_reason, end_detail,
        if(kind = 'backup', subject, upper(kind[1]) || replace(kind[2:], '_', ' ')) as topic,
        if(kind in ('backup', 'capacity', 'availability') or query_id is not null, null, subject) as concerns
      from mart_finding_history
      where resolved_dt is not null $fleet $period(resolved_dt, 90)
      order by resolved_dt desc, instance_name, finding_id
    columns:
      end_reason: [How it ended, status]
      instance_name: [Instance, instance]
      topic: [Topic, finding]
      concerns: [Concerns, code]
      query_id: [Query, query]
      first_seen_dt: [First seen, day]
      resolved_dt: [Ended, day]
      end_detail: [Why, note]
      finding_id: [Id, label]
    empty: No finding ended on these days.
    judged: *recorded
    unjudged: *not_recorded

  fleet_time:
    title: Database time by day
    about: The time spent in the queries that DBTower sampled. A day that was not observed has no bar.
    display: bar
    dates: [dt]
    sql: |
      select instance_id, dt, sum(delta_total_time_ms) as total_time_ms
      from $facts(fct_query_daily)
      where true $fleet $period(dt, 90)
      group by all
      order by dt, instance_id
    columns:
      dt: [Day, day]
      total_time_ms: [Database time, duration]
    per_instance: true
    empty: No query ran on these days.
    rests_on: [query_snapshot]

  weekly_report:
    title: The weekly report
    about: Each instance from Monday to the newest published day.
    sql: |
      from mart_weekly_ops_report
      where true $fleet
      order by critical_findings desc, findings desc, instance_name
    columns:
      instance_name: [Instance, instance]
      findings: [Findings, count]
      capacity_worst_risk: [Capacity, status]
      backup_status: [Backups, status]
      slo_status: [30-day uptime, status]
      this_week_uptime_pct: [Up this week, uptime]
      plan_flips_this_week: [Plan flips, count]
      top_wait_label: [Top wait]
      unobserved: [Not observed on some days, note]
    empty: There is nothing to report on this week.
    rests_on: [health_sample]
