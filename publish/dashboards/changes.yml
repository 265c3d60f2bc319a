title: Changes
question: What changed, and what followed?
cards:
  config_timeline:
    title: Config changes, marks and what followed
    about: Newest first. Each compares the 7 days after with the 7 before.
    dates: [change_dt]
    sql: |
      select
        *,
        if(
          change_source = 'mark',
          change_key,
          concat(change_key, ': ', coalesce(old_value, '(unset)'), ' → ', coalesce(new_value, '(unset)'))
        ) as change,
        100 * (latency_ratio - 1) as latency_change_pct
      from mart_config_impact
      where true $fleet $period(change_dt, 90)
      order by changed_at desc, change_id
    columns:
      correlation: [What followed, status]
      instance_name: [Instance, instance]
      changed_at: [When, time]
      change_source: [Kind, status]
      change: [Change, code]
      latency_change_pct: [Latency, change]
      reason: [Why, note]
    opens: instance_changes
    empty: Nothing was marked on these days, and no parameter changed, other than those that change all the time.
    rests_on: [config_snapshot]

  plan_flips:
    title: Plan flips and regressions
    about: Regressions first. Each compares the 3 days after with the 3 before.
    dates: [flip_dt]
    sql: |
      select *, 100 * (latency_ratio - 1) as latency_change_pct
      from mart_plan_regression
      where true $fleet $period(flip_dt, 90)
      order by verdict <> 'REGRESSED', flipped_at desc, flip_id
    columns:
      verdict: [Verdict, status]
      instance_name: [Instance, instance]
      query_id: [Query, query]
      flipped_at: [When, time]
      before_avg_ms: [Before, latency]
      after_avg_ms: [After, latency]
      latency_change_pct: [Change, change]
      reason: [Why, note]
    opens: query_plans
    empty: DBTower saw no query change its plan on these days.
    rests_on: [query_snapshot]

  noisy_parameters:
    title: Parameters left out as noise
    about: They change by themselves, or on a schedule, so they are not judged. The last 30 days.
    rows: 5
    sql: |
      select instance_id, instance_name, engine, param_name, count(*) as changes, max(changed_at) as changed_at
      from mart_config_change
      where is_noise $fleet
      group by all
      order by changes desc, instance_name, param_name
    columns:
      instance_name: [Instance, instance]
      param_name: [Parameter]
      changes: [Changes, count]
      changed_at: [Last change, time]
    empty: No parameter was seen to change by itself.
    rests_on: [config_snapshot]
