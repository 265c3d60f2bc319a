title: Pipeline
question: Can these numbers be trusted?
apart: true
cards:
  last_success:
    title: Last success
    about: A run counts once it has published the day that ended last.
    display: facts
    when: always
    sql: |
      select
        (select max(finished_at) from pipeline_run_log where wrote_heartbeat) as succeeded_at,
        max(dt) as newest_dt,
        min(dt) as oldest_dt,
        count(*) as days
      from pipeline_published_days
    columns:
      succeeded_at: [Last success, time]
      newest_dt: [Newest day, day]
      oldest_dt: [Oldest day, day]
      days: [Days published, count]
    empty: Nothing has been published yet.

  held_days:
    title: Held and accepted days
    about: A day is held when its data cannot be trusted. Its rows are safe in the archive.
    rows: 5
    dates: [dt]
    sql: |
      select
        *,
        'FAIL' in (gate_reconciliation, gate_schema_drift) as needs_repair,
        concat_ws(
          ' ',
          if(is_by_operator, 'An operator took this day out.', null),
          if(gate_completeness = 'FAIL', 'Too many instances sent no data.', null),
          if(gate_freshness = 'FAIL', 'The data stops long before the end of the day.', null),
          if(gate_reconciliation = 'FAIL', 'The archive lacks some of its rows, or a file is damaged.', null),
          if(gate_schema_drift = 'FAIL', 'A table in DBTower has changed its columns.', null),
          case
            when state = 'accepted' then 'An operator accepted that, so the day counts as far as it was observed.'
            when is_published then 'The numbers show the day as it was last published.'
            else 'No number includes this day.'
          end
        ) as meaning,
        format('`lakehouse run --from {0} --to {0}`', dt) as run_again,
        format('`lakehouse accept {} --reason TEXT`', dt) as accept,
        case
          when state = 'accepted' then null
          when needs_repair
            then '`lakehouse status` names the cause. Fix it before DBTower deletes the rows, then run ' || run_again || '.'
          when is_by_operator then 'To bring it back, run ' || accept || ', then ' || run_again || '.'
          else 'Check DBTower''s collectors. If the data will never come, run ' || accept || ', then ' || run_again || '.'
        end as next_step
      from (
        select
          *,
          dt in (select dt from pipeline_holds where source_instance_id is null) as is_by_operator,
          dt in (select dt from pipeline_published_days) as is_published
        from pipeline_day_status
      )
      where state <> 'passed' $dates(dt)
      order by state <> 'held', dt desc
    columns:
      state: [State, status]
      dt: [Day, day]
      meaning: [Why, note]
      next_step: [Next step, note]
      gate_detail: [Details, fleet_note]
      accepted_reason: [Accepted because, fleet_note]
    empty: None of these days is held, and none had to be accepted.

  held_instances:
    title: Days held for one instance
    about: No number includes the instance's data of that day. `lakehouse accept DAY` brings it back.
    rows: 5
    optional: true
    dates: [dt]
    sql: |
      select distinct instance_id, instance_name, dt, reason, operator
      from pipeline_holds join (from dim_instance where instance_id = latest_instance_id) using (instance_name)
      where true $fleet $dates(dt)
      order by dt desc, instance_name
    columns:
      instance_name: [Instance, instance]
      dt: [Day, day]
      operator: [Held by]
      reason: [Why, note]
    empty: No operator holds an instance's data on these days.

  gate_by_day:
    title: The gate by day
    about: The checks that each day must pass to be published, over the whole fleet. Newest first.
    dates: [dt]
    rows: 7
    sql: |
      from pipeline_day_status
      where true $dates(dt)
      order by dt desc
    columns:
      dt: [Day, day]
      gate_reconciliation: [Reconciliation, status]
      gate_completeness: [Completeness, status]
      gate_freshness: [Freshness, status]
      gate_schema_drift: [Schema drift, status]
      gate_detail: [Why, fleet_note]
    empty: The gate has judged none of these days.

  coverage_gaps:
    title: Gaps in coverage
    about: Days on which an instance was sampled less than expected. Newest first.
    dates: [dt]
    rows: 5
    sql: |
      select
        instance_id, instance_name, engine, dt,
        if(bool_and(status = 'silent'), 'silent', 'partial') as status,
        min(coverage_pct) as coverage_pct,
        string_agg(table_name, ', ' order by table_name) as tables,
        string_agg(distinct replace(reason, '_', ' '), ', ' order by replace(reason, '_', ' ')) as cause
      from (select * exclude (engine) from $facts(fct_coverage_daily)) join dim_instance using (instance_id)
      where status in ('partial', 'silent') $fleet $period(dt, 90)
      group by instance_id, instance_name, engine, dt
      order by dt desc, instance_name
    columns:
      status: [Coverage, status]
      instance_name: [Instance, instance]
      dt: [Day, day]
      coverage_pct: [Lowest, percent]
      tables: [Tables]
      cause: [Cause, label]
    opens: instance_collection
    empty: No sample that was expected is missing on these days.
    rests_on: &all [health_sample, query_snapshot, wait_event_snapshot, size_snapshot, index_usage_snapshot, config_snapshot]

  coverage:
    title: Coverage by day
    about: Time observed over time expected, over the instances and all that DBTower samples.
    dates: [dt]
    per_instance: true
    weight: expected_seconds
    display: line
    half_width: true
    sql: |
      select
        instance_id,
        dt,
        100 * sum(least(observed_seconds, days.expected_seconds)) / sum(days.expected_seconds) as coverage_pct,
        sum(days.expected_seconds) as expected_seconds
      from $facts(fct_coverage_daily) as days
      where days.expected_seconds > 0 $fleet $period(dt, 90)
      group by instance_id, dt
      order by dt, instance_id
    columns:
      dt: [Day, day]
      coverage_pct: [Coverage, uptime]
    empty: No instance was expected to report on these days.
    rests_on: *all

  stage_times:
    title: Stage times
    about: Time spent in each stage, by the day on which the runs started.
    dates: [dt]
    display: bar
    half_width: true
    sql: |
      with runs as (
        select distinct
          run_id, cast(started_at as date) as dt, offload_seconds, gate_seconds, transform_seconds, publish_seconds
        from pipeline_run_log
      )
      select
        dt,
        1000 * sum(offload_seconds) as offload_ms,
        1000 * sum(gate_seconds) as gate_ms,
        1000 * sum(transform_seconds) as transform_ms,
        1000 * sum(publish_seconds) as publish_ms
      from runs
      where true $dates(dt)
      group by dt
      order by dt
    columns:
      dt: [Day, day]
      offload_ms: [Offload, duration]
      gate_ms: [Gate, duration]
      transform_ms: [Transform, duration]
      publish_ms: [Publish, duration]
    empty: No run was recorded on these days.

  failed_runs:
    title: Failed runs
    about: By the day that each was to publish. Newest first.
    dates: [first_dt, last_dt]
    rows: 5
    sql: |
      select 'failed' as outcome, run_id, command, finished_at, failed_stage, error, min(dt) as first_dt, max(dt) as last_dt
      from pipeline_run_log
      where failed_stage is not null $dates(dt)
      group by all
      order by finished_at desc, run_id
    columns:
      outcome: [Outcome, status]
      finished_at: [When, time]
      command: [Command]
      failed_stage: [Stage]
      run_id: [Run]
      error: [Why, fleet_note]
    empty: No run failed on these days.
