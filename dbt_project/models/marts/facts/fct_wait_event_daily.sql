{{ config(materialized='incremental', incremental_strategy='replace_days') }}

with

{{ wait_pace_steps() }},

counter_days as (
    select
        instance_id,
        event_name,
        category,
        dt,
        {{ capped_ms('sum(delta_ms)') }} as delta_ms,
        {{ capped_bigint('sum(delta_count)') }} as delta_count,
        cast(sum(observed_seconds) as bigint) as observed_seconds,
        bool_or(is_lower_bound) as is_lower_bound
    from {{ ref('fct_wait_event_hourly') }}
    where not is_gauge and {{ is_build_day('dt') }}
    group by instance_id, event_name, category, dt
),

events as (
    select * from {{ ref('int_wait_days') }}
    where {{ is_build_day('dt') }}
),

-- An idle PostgreSQL writes no row. While its queries were being collected, such a tick saw no sessions.
ticks as (
    select
        batches.instance_id,
        batches.dt,
        paces.tick_seconds,
        greatest(count(*), cast(round(max(coverage.observed_seconds) / paces.tick_seconds) as bigint)) as samples
    from batches
    inner join paces on batches.dt = paces.dt
    left join coverage
        on
            batches.instance_id = coverage.instance_id
            and batches.dt = coverage.dt
            and coverage.engine = 'POSTGRESQL'
            and coverage.table_name = 'query_snapshot'
    group by batches.instance_id, batches.dt, paces.tick_seconds
)

select
    instance_id,
    event_name,
    category,
    dt,
    events.is_gauge,
    counter_days.delta_ms,
    counter_days.delta_count,
    events.last_ms,
    case when events.is_gauge then cast(events.sessions_seen as hugeint) / ticks.samples end as avg_sessions,
    case when events.is_gauge then {{ capped_bigint('events.sessions_seen') }} end as sessions_seen,
    ticks.samples,
    case
        when events.is_gauge then cast(least(ticks.samples * ticks.tick_seconds, 86400) as bigint)
        else coalesce(counter_days.observed_seconds, 0)
    end as observed_seconds,
    not events.is_gauge and coalesce(
        counter_days.is_lower_bound or {{ is_capped(['counter_days.delta_count'], 'counter_days.delta_ms') }}, true
    ) as is_lower_bound,
    {{ is_idle_wait('events.engine', 'event_name', 'category') }} as is_idle,
    {{ wait_label('event_name') }} as event_label
from events
inner join ticks using (instance_id, dt)
left join counter_days using (instance_id, event_name, category, dt)
