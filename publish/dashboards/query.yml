title: Query
question: How has this query performed, and what changed?
scope: query
cards:
  query_findings:
    like: findings
    title: Its findings
    about: Most urgent first.
    rows: 2
    optional: true
    sql: |
      select
        *,
        upper(kind[1]) || replace(kind[2:], '_', ' ') as topic,
        ack_reason || coalesce(' (until ' || ack_until_dt || ')', '') as acknowledgement
      from mart_findings
      where query_id is not null $fleet $query
      order by state = 'acknowledged', priority
    columns:
      severity: [Urgency, status]
      state: [State, status]
      topic: [Topic]
      evidence: [Evidence]
      since_dt: [Since, day]
      reason: [Why, note]
      action: [Next step, note]
      acknowledgement: [Acknowledged, note]
      finding_id: [Id, label]
    rests_on: [query_snapshot]

  query_events:
    title: What happened
    about: Newest first.
    display: events
    rows: 4
    dates: [dt]
    sql: |
      select *, cast("at" as date) as dt, cast(null as timestamp) as ended_at
      from (
        select
          instance_id, query_id, onset_at as "at", 'shift' as event,
          concat(
            upper(shape[1]), shape[2:], ' to ' || round(latency_ratio, 2) || '×', '; suspects: ' || nullif(suspects, '')
          ) as what
        from mart_query_shift
        union all
        select instance_id, query_id, flipped_at, 'flip', reason
        from mart_plan_regression
      )
      where true $fleet $query $period(dt, 90)
      order by "at" desc, instance_id, query_id, event
    columns:
      event: [Event, status]
      at: [When, time]
      what: [What, note]
    empty: Its latency did not shift on these days, and DBTower saw no change of plan.
    rests_on: [query_snapshot]

  query_latency:
    title: Mean latency
    about: A day on which DBTower did not list it among the instance's top queries is left blank.
    display: line
    dates: [dt]
    sql: |
      select
        instance_id,
        query_id,
        dt,
        sum(latency_time_ms) / nullif(sum(latency_calls), 0) as avg_latency_ms,
        sum(delta_calls) as delta_calls,
        sum(delta_total_time_ms) as delta_total_time_ms
      from $facts(fct_query_daily)
      where true $fleet $query $period(dt, 90)
      group by instance_id, query_id, dt
      order by instance_id, query_id, dt
    columns:
      dt: [Day, day]
      avg_latency_ms: [Mean latency, latency]
    empty: DBTower did not list it among the instance's top queries on these days.
    rests_on: [query_snapshot]

  query_calls:
    like: query_latency
    title: Calls
    display: bar
    columns:
      dt: [Day, day]
      delta_calls: [Calls, count]

  query_time:
    like: query_calls
    title: Database time
    columns:
      dt: [Day, day]
      delta_total_time_ms: [Database time, duration]

  query_shifts:
    title: Shifts and their suspects
    about: Lasting changes in its latency. The suspects happened near the onset, which proves no cause.
    rows: 3
    dates: [onset_dt, ended_dt]
    sql: |
      select
        *,
        if(is_slower, 'slower', 'faster') as direction,
        cast(onset_at as date) as onset_dt,
        cast(ended_at as date) as ended_dt
      from mart_query_shift
      where true $fleet $query $period(onset_dt, ended_dt, 90)
      order by onset_at desc, instance_id, query_id
    columns:
      direction: [Shift, status]
      shape: [Shape, label]
      onset_at: [Began, time]
      ended_at: [Ended, time]
      before_avg_ms: [Before, latency]
      after_avg_ms: [After, latency]
      extra_time_ms: [Extra time in all, duration]
      suspects: [Suspects, note]
    empty: No lasting shift was in force on these days.
    rests_on: [query_snapshot]

  query_plans:
    title: Plans
    about: Each flip, with the plan before and the plan after. DBTower fetches a plan only when it sees a regression.
    display: plans
    rows: 3
    dates: [flip_dt]
    sql: |
      from mart_plan_regression
      where true $fleet $query $dates(flip_dt)
      order by flipped_at desc, flip_id
    columns:
      verdict: [Verdict, status]
      flipped_at: [When, time]
      prev_plan_shape: [Plan before, code]
      new_plan_shape: [Plan after, code]
      before_avg_ms: [Before, latency]
      after_avg_ms: [After, latency]
      reason: [Why, note]
    empty: DBTower saw no change of plan on these days.
    rests_on: [query_snapshot]

  query_known_plans:
    title: Every plan that was seen
    about: Newest first, with those that never flipped.
    rows: 3
    optional: true
    dates: [first_dt, last_dt]
    sql: |
      from (
        select
          instance_id,
          query_id,
          any_value(plan_shape) as plan_shape,
          min(first_captured_at) as first_at,
          max(last_captured_at) as last_at,
          cast(first_at as date) as first_dt,
          -- A plan is recorded only when it changes, so it may have run on any later day.
          cast(null as date) as last_dt
        from $facts(dim_query_plan)
        group by instance_id, query_id, plan_hash
      )
      where true $fleet $query $dates(first_dt, last_dt)
      order by last_at desc, instance_id, query_id, first_at
    columns:
      plan_shape: [Plan, code]
      first_at: [First seen, time]
      last_at: [Last fetched, time]
    empty: DBTower had fetched no plan of it by these days.
