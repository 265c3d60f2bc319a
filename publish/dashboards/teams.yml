title: Teams
question: How did each team's month go?
cards:
  team_months:
    title: Uptime and findings
    about: Whole calendar months, newest first, over all instances of each team. Planned downtime is not counted.
    dates: [month, last_dt]
    sql: |
      select *, coalesce(team_label, 'No team') as team
      from mart_team_monthly
      where
        coalesce(team_label, 'none') in (select coalesce(team_label, 'none') from dim_instance
          where instance_id = latest_instance_id $fleet)
        $period(month, last_dt, 90)
      order by month desc, instances_in_breach desc, team_label nulls last
    columns:
      team: [Team]
      month: [Month, month]
      instances: [Instances, count]
      uptime_pct: [Up, uptime]
      coverage_pct: [Time probed, percent]
      instances_in_breach: [Missed their target, count]
      instances_unobserved: [Too little probed, count]
      outages: [Outages, count]
      downtime_minutes: [Down, minutes]
      findings_opened: [Findings opened, count]
      findings_fixed: [Fixed, count]
    empty: No team has an instance in these months.
    rests_on: [health_sample]

  team_load:
    like: team_months
    title: Size and database time
    about: Whole calendar months, newest first, over all instances of each team. A cluster's size counts once.
    columns:
      team: [Team]
      month: [Month, month]
      instances: [Instances, count]
      size_bytes: [Size, bytes]
      growth_bytes: [Growth, bytes]
      instances_sized: [With sizes, count]
      db_time_ms: [Database time, duration]
      instances_timed: [With queries, count]
    rests_on: [size_snapshot, query_snapshot]
