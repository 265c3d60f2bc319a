{{ config(materialized='incremental', incremental_strategy='replace_days') }}

with

{{ wait_pace_steps() }},

engines as (
    select
        instance_id,
        dt,
        engine
    from coverage
    where table_name = 'wait_event_snapshot'
),

-- An idle PostgreSQL writes no row. While its queries were being collected, such a tick saw no sessions.
reachable as (
    select
        instance_id,
        dt,
        hour,
        least(max(observed_seconds), 3600) as seconds
    from {{ ref('fct_query_hourly') }}
    inner join engines using (instance_id, dt)
    where engines.engine = 'POSTGRESQL' and {{ is_build_day('dt') }}
    group by instance_id, dt, hour
),

written as (
    select
        instance_id,
        dt,
        cast(hour(captured_at) as integer) as hour,
        count(*) as batches
    from batches
    group by all
),

-- The collector drifts, so an hour that is short of less than a whole tick had no idle one.
ticks as (
    select
        instance_id,
        dt,
        hour,
        paces.tick_seconds,
        reachable.seconds / paces.tick_seconds as ticks_due,
        if(ticks_due >= written.batches + 1, cast(round(ticks_due) as bigint), written.batches) as samples
    from written
    inner join paces using (dt)
    left join reachable using (instance_id, dt, hour)
),

hours as not materialized (
    select * from {{ ref('int_wait_hours') }}
    where {{ is_build_day('dt') }}
),

-- Matching a name is slow, so it is done once a day for each.
events as (
    select
        instance_id,
        event_name,
        category,
        dt,
        {{ is_idle_wait('engine', 'event_name', 'category') }} as is_idle
    from hours
    left join engines using (instance_id, dt)
    group by instance_id, event_name, category, dt, engine
)

select
    instance_id,
    event_name,
    category,
    dt,
    hour,
    hours.is_gauge,
    hours.delta_ms,
    hours.delta_count,
    cast(hours.sessions_seen as hugeint) / ticks.samples as avg_sessions,
    {{ capped_bigint('hours.sessions_seen') }} as sessions_seen,
    coalesce(ticks.samples, 0) as samples,
    coalesce(hours.observed_seconds, cast(least(ticks.samples * ticks.tick_seconds, 3600) as bigint))
        as observed_seconds,
    not hours.is_gauge and (hours.is_lower_bound or {{ is_capped(['hours.delta_count'], 'hours.delta_ms') }})
        as is_lower_bound,
    events.is_idle,
    {{ wait_label('event_name') }} as event_label,
    {{ wait_label('category') }} as category_label
from hours
inner join events using (instance_id, event_name, category, dt)
left join ticks using (instance_id, dt, hour)
