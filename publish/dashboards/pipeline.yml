title: Pipeline
question: Can these numbers be trusted?
apart: true
cards:
  last_success:
    title: Last success
    about: A run counts once it has published the day that ended last.
    rows: 1
    sql: |
      select
        (select max(finished_at) from pipeline_run_log where wrote_heartbeat) as succeeded_at,
        max(dt) as newest_dt,
        min(dt) as oldest_dt,
        count(*) as days,
        (select count(*) from pipeline_day_status where state = 'held') as held_days
      from pipeline_published_days
    columns:
      succeeded_at: [Last success, time]
      newest_dt: [Newest day, day]
      oldest_dt: [Oldest day, day]
      days: [Days published, count]
      held_days: [Days held, count]
    empty: Nothing has been published yet.

  held_days:
    title: Held and accepted days
    about: A held day is archived, but is in no number here until it passes or an operator accepts it.
    rows: 5
    sql: |
      from pipeline_day_status
      where state <> 'passed' $dates(dt)
      order by state <> 'held', dt desc
    columns:
      state: [State, status]
      dt: [Day, day]
      judged_at: [Judged, time]
      gate_detail: [Why, note]
      accepted_reason: [Accepted because, note]
    empty: The gate holds no day, and none had to be accepted.

  gate_by_day:
    title: The gate by day
    about: Its latest word on each day, newest first.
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
      gate_detail: [Why, note]
    empty: The gate has judged none of these days.

  coverage_gaps:
    title: Gaps in coverage
    about: Days on which an instance was sampled less than expected, over 30 days unless dates are set.
    rows: 5
    sql: |
      select
        instance_id, instance_name, engine, dt,
        if(bool_and(status = 'silent'), 'silent', 'partial') as status,
        min(coverage_pct) as coverage_pct,
        string_agg(table_name, ', ' order by table_name) as tables,
        string_agg(distinct replace(reason, '_', ' '), ', ' order by replace(reason, '_', ' ')) as cause
      from (select * exclude (engine) from fct_coverage_daily) join dim_instance using (instance_id)
      where status in ('partial', 'silent') $fleet $period(dt, 30)
      group by instance_id, instance_name, engine, dt
      order by dt desc, instance_name
    columns:
      status: [Coverage, status]
      instance_name: [Instance, instance]
      dt: [Day, day]
      coverage_pct: [Lowest, percent]
      tables: [Tables]
      cause: [Cause, label]
    empty: Every instance was sampled as expected on these days.

  coverage:
    title: Coverage by day
    about: Time observed over time expected, for all instances and sampled tables.
    display: line
    half_width: true
    sql: |
      select dt, 100 * sum(least(observed_seconds, expected_seconds)) / sum(expected_seconds) as coverage_pct
      from fct_coverage_daily
      where expected_seconds > 0 $period(dt, 30)
      group by dt
      order by dt
    columns:
      dt: [Day, day]
      coverage_pct: [Coverage, uptime]
    empty: No instance was expected to report on these days.

  stage_times:
    title: Stage times
    about: Time spent in each stage, by the day on which the runs started. The newest 60 such days.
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
      qualify rank() over (order by dt desc) <= 60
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
    about: Newest first.
    rows: 5
    sql: |
      select distinct 'failed' as outcome, run_id, command, finished_at, failed_stage, error
      from pipeline_run_log
      where failed_stage is not null $dates(dt)
      order by finished_at desc, run_id
    columns:
      outcome: [Outcome, status]
      finished_at: [When, time]
      command: [Command]
      failed_stage: [Stage]
      run_id: [Run]
      error: [Why, note]
    empty: No run failed on these days.
