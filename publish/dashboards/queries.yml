title: Queries
question: What got slower, and how do the engines compare?
cards:
  slowdowns:
    title: Slower now
    about: Lasting slowdowns, by what they cost a day. The suspects happened near the onset, which proves no cause.
    sql: |
      from mart_query_shift
      semi join (from dim_instance where collection_enabled and not is_retired) using (instance_id)
      where is_slower and is_in_force $fleet
      order by extra_ms_per_day desc, instance_id, query_id, onset_at
    columns:
      instance_name: [Instance, instance]
      query_id: [Query, query]
      shape: [Shape, label]
      onset_at: [Since, time]
      before_avg_ms: [Before, latency]
      current_avg_ms: [Now, latency]
      extra_ms_per_day: [Extra a day, duration]
      suspects: [Suspects, note]
    opens: query_latency
    empty: No observed query is in a lasting slowdown.
    judged: from $facts(dim_query) where first_seen_dt <= $newest_day - 4
    unjudged: it has less than five days of history
    rests_on: [query_snapshot]

  slowdowns_then:
    title: Slowdowns that began on these days
    about: Newest first. The suspects happened near the onset, which proves no cause.
    when: past
    dates: [onset_dt]
    sql: |
      select *, cast(onset_at as date) as onset_dt
      from mart_query_shift
      where is_slower $fleet $period(onset_dt, 90)
      order by onset_at desc, extra_time_ms desc, instance_id, query_id
    columns:
      instance_name: [Instance, instance]
      query_id: [Query, query]
      shape: [Shape, label]
      onset_at: [Began, time]
      ended_at: [Ended, time]
      before_avg_ms: [Before, latency]
      after_avg_ms: [After, latency]
      suspects: [Suspects, note]
    opens: query_latency
    empty: No lasting slowdown began on these days.
    rests_on: [query_snapshot]

  heaviest_queries:
    title: Heaviest queries
    about: By the time spent in them. A query's share is of its instance's sampled time.
    display: ranking
    dates: [first_dt, last_dt]
    sql: |
      with queries as (
        select
          instance_id,
          query_id,
          min(dt) as first_dt,
          max(dt) as last_dt,
          sum(delta_calls) as calls,
          sum(delta_total_time_ms) as total_time_ms,
          sum(latency_time_ms) / nullif(sum(latency_calls), 0) as avg_latency_ms,
          100 * total_time_ms / nullif(sum(total_time_ms) over (partition by instance_id), 0) as share_pct
        from $facts(fct_query_daily)
        where true $fleet $period(dt, 90)
        group by instance_id, query_id
      )
      select queries.*, instance_name
      from queries join dim_instance using (instance_id)
      where calls > 0
      order by total_time_ms desc, instance_id, query_id
    columns:
      instance_name: [Instance, instance]
      query_id: [Query, query]
      total_time_ms: [Time, duration]
      share_pct: [Share, percent]
      calls: [Calls, count]
      avg_latency_ms: [Mean, latency]
    opens: query_latency
    empty: No query ran on these days.
    rests_on: [query_snapshot]

  slower_this_week:
    title: Slower this week
    about: The last 7 days against the 30 before, beyond each query's usual noise, by the extra time spent.
    sql: |
      from mart_query_regression
      where is_regression $fleet
      order by rank_in_fleet
    columns:
      instance_name: [Instance, instance]
      query_id: [Query, query]
      prior_avg_latency_ms: [Before, latency]
      recent_avg_latency_ms: [Now, latency]
      increase_pct: [Change, change]
      recent_calls: [Calls, count]
      extra_time_ms: [Extra time, duration]
    opens: query_latency
    empty: No query with enough calls in both periods got clearly slower.
    judged: from mart_query_regression
    unjudged: no query has enough calls in both periods
    rests_on: [query_snapshot]

  slower_this_quarter:
    title: Worsened most since last quarter
    about: The newest calendar quarter in which a query slowed, against the one before. By the extra time spent.
    sql: |
      select *, if(is_regression, 'REGRESSED', 'drift') as verdict
      from (from mart_query_quarterly qualify quarter_start = max(quarter_start) over ())
      where true $fleet
      order by rank_in_fleet
    columns:
      verdict: [Verdict, status]
      instance_name: [Instance, instance]
      query_id: [Query, query]
      quarter: [Quarter, label]
      prior_avg_latency_ms: [Before, latency]
      recent_avg_latency_ms: [Now, latency]
      increase_pct: [Change, change]
      extra_time_ms: [Extra time, duration]
    opens: query_latency
    empty: No query with enough calls in both quarters got slower.
    judged: from $facts(dim_query) where first_seen_dt < date_trunc('quarter', $newest_day)
    unjudged: it has no history before this quarter
    rests_on: [query_snapshot]

  engine_latency:
    title: Latency by engine
    about: >-
      Whole months, newest first, over all instances of each engine. The percentiles are of queries' hourly means,
      not of single calls.
    half_width: true
    rows: 5
    dates: [month, last_dt]
    sql: |
      select *, least(last_day(month), $newest_day) as last_dt
      from mart_engine_latency
      where engine in (select engine from dim_instance where true $fleet) $dates(month, last_dt)
      order by month desc, p50_hourly_mean_ms
    columns:
      engine: [Engine, engine]
      month: [Month, month]
      days_observed: [Days, count]
      p50_hourly_mean_ms: [p50, latency]
      p95_hourly_mean_ms: [p95, latency]
      p99_hourly_mean_ms: [p99, latency]
      avg_latency_ms: [Mean per call, latency]
    empty: No query ran in these months.
    rests_on: [query_snapshot]

  engine_latency_by_month:
    like: engine_latency
    title: p95 by engine and month
    about: The 95th percentile of hourly means, over all instances of each engine, on a logarithmic scale.
    display: line
    log_scale: true
    by: engine
    columns:
      month: [Month, month]
      engine: [Engine, engine]
      p95_hourly_mean_ms: [p95, latency]

  top_waits:
    title: Top waits
    about: The last 30 days, largest first, without idle waits. PostgreSQL and MongoDB report sessions, not time.
    sql: |
      select
        * replace (round(avg_sessions, 2) as avg_sessions),
        coalesce(nullif(event_name, event_label), nullif(category, category_label)) as stored_name
      from mart_wait_top
      where true $fleet
      order by rank_in_instance, share_pct desc, instance_name
    columns:
      instance_name: [Instance, instance]
      event_label: [Wait]
      category_label: [Class]
      stored_name: [Stored as]
      share_pct: [Share of its waits, percent]
      total_delta_ms: [Time waited, duration]
      avg_sessions: [Sessions waiting, count]
    opens: instance_waits
    empty: No wait but idle ones was sampled in the last 30 days.
    rests_on: [wait_event_snapshot]
