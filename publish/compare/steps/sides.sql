-- One row per instance and period: how long it was observed, which is what its amounts are divided by.
with

by_hour as (
    select
        side,
        instance_id,
        sum(seconds) as hours_seconds,
        sum(observed_seconds) as observed_seconds,
        max(listed) as most_queries,
        bool_or(reaches_back) as reaches_back
    from query_hours
    group by all
),

-- Counters run on through a gap between two samples, so they can cover more than the hours that were sampled.
by_query as (
    select side, instance_id, median(seconds) as usual_seconds, median(time_ms) as usual_ms, sum(time_ms) as time_ms
    from query_sums
    where query_id is not null
    group by all
),

wait_hours as (
    select side, instance_id, hour_at, listed, sampled_seconds
    from wait_sums
    where hour_at is not null
),

-- An idle PostgreSQL writes no wait row. An hour with its queries and no waits had none.
idle_hours as (
    select side, instance_id, seconds as sampled_seconds
    from query_hours
    anti join wait_hours using (side, instance_id, hour_at)
    where (instance_id, cast(hour_at as date)) in (
        select (instance_id, dt)
        from coverage
        inner join instances using (instance_id)
        where engine = 'POSTGRESQL' and table_name = 'wait_event_snapshot' and (archived_rows > 0 or reason = 'idle')
    )
),

by_wait_hour as (
    select side, instance_id, sum(sampled_seconds) as sampled_wait_seconds, max(listed) as most_waits
    from (from wait_hours union all by name from idle_hours)
    group by all
),

by_wait as (
    select side, instance_id, median(seconds) as usual_wait_seconds
    from wait_sums
    where event_name is not null and not is_gauge
    group by all
),

health as (
    select side, latest_id as instance_id, sum(observed_seconds) as probed_seconds, sum(down_seconds) as down_seconds
    from $hours(fct_uptime_hourly)
    group by all
),

sent as (
    select
        side,
        instance_id,
        list(distinct table_name) as tables_sent,
        max(rows_per_batch) filter (where table_name = 'query_snapshot') as queries_per_batch
    from coverage
    where archived_rows > 0
    group by all
)

select
    side,
    instance_id,
    instance_name,
    engine,
    epoch(ended_at - started_at) as period_seconds,
    coalesce(observed_seconds, 0) as observed_seconds,
    nullif(greatest(hours_seconds, usual_seconds), 0) as query_seconds,
    nullif(greatest(sampled_wait_seconds, usual_wait_seconds), 0) as wait_seconds,
    sampled_wait_seconds,
    probed_seconds,
    down_seconds,
    3600 * usual_ms / query_seconds as usual_ms_per_hour,
    3600 * time_ms / query_seconds as ms_per_hour,
    -- DBTower lists 100 rows of queries and 50 waits, and MongoDB only what its profiler caught.
    coalesce(engine = 'MONGODB' or greatest(most_queries, queries_per_batch) > 99, false) as is_query_list_cut,
    coalesce(most_waits >= 50, false) as is_wait_list_cut,
    coalesce(reaches_back, false) as reaches_back,
    list_filter([
        if(query_seconds is null, 'queries', null),
        if(query_seconds is null or engine = 'MONGODB', 'restarts', null),
        if(query_seconds is null, 'plan flips', null),
        if(wait_seconds is null, 'waits', null),
        if(probed_seconds is null, 'outages', null),
        if(list_contains(tables_sent, 'config_snapshot'), null, 'config changes'),
        if(list_contains(tables_sent, 'size_snapshot'), null, 'table growth'),
        if(list_contains(tables_sent, 'index_usage_snapshot'), null, 'index use')
    ], lambda name: name is not null) as unseen,
    len(unseen) < 8 or (not is_retired and registered_at < ended_at) as is_expected,
    count(query_seconds) over (partition by instance_id) = 2 as is_compared
from instances
cross join periods
left join by_hour using (side, instance_id)
left join by_query using (side, instance_id)
left join by_wait_hour using (side, instance_id)
left join by_wait using (side, instance_id)
left join health using (side, instance_id)
left join sent using (side, instance_id)
where instance_id = latest_id
-- An instance that did not exist then is not missed, unless there is no other.
qualify bool_or(is_expected) over (partition by instance_id) or not bool_or(is_expected) over ()
