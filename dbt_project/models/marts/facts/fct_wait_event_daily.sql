{{ config(materialized='incremental', incremental_strategy='replace_days') }}

{% set default_tick_seconds = 300 %}

with

coverage as (
    select * from {{ ref('stg_coverage') }}
),

snapshots as not materialized (
    select
        waits.*,
        waits.row_status = 'used' as is_usable,
        coalesce(coverage.engine in ('POSTGRESQL', 'MONGODB'), false) as is_gauge
    from {{ ref('stg_wait_event_snapshot') }} as waits
    left join coverage
        on
            waits.instance_id = coverage.instance_id
            and waits.dt = coverage.dt
            and coverage.table_name = 'wait_event_snapshot'
    where not waits.is_duplicate
),

counter_samples as not materialized (
    select * from snapshots
    where is_wait and not is_gauge
),

counter_hours as (
    {{ counter_rule(
        'counter_samples',
        keys=['event_name', 'category'],
        counters=['wait_count', 'time_us'],
        list_order='time_us desc, wait_count desc'
    ) }}
),

counter_days as (
    select
        instance_id,
        event_name,
        category,
        dt,
        {{ us_to_ms('sum(delta_time_us)') }} as delta_ms,
        {{ capped_bigint('sum(delta_wait_count)') }} as delta_count,
        cast(sum(observed_seconds) as bigint) as observed_seconds,
        bool_or(is_lower_bound) as is_lower_bound
    from counter_hours
    group by instance_id, event_name, category, dt
),

events as (
    select
        instance_id,
        event_name,
        category,
        dt,
        is_gauge,
        sum(wait_count) as sessions_seen,
        {{ us_to_ms('arg_max(time_us, (captured_at, time_us))') }} as last_ms
    from snapshots
    where is_wait and is_usable and {{ is_build_day('dt') }}
    group by instance_id, event_name, category, dt, is_gauge
),

batches as (
    select
        instance_id,
        dt,
        epoch(captured_at - lag(captured_at) over (partition by instance_id, dt order by captured_at))
            as gap_seconds
    from snapshots
    where is_usable and {{ is_build_day('dt') }}
    group by instance_id, dt, captured_at
),

-- The collector's pace is a setting of DBTower's. The fleet's short gaps show it; the long ones are silence.
paces as (
    select
        dt,
        coalesce(quantile_disc(gap_seconds, 0.1), {{ default_tick_seconds }}) as tick_seconds
    from batches
    group by dt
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
    case when events.is_gauge then events.sessions_seen / ticks.samples end as avg_sessions,
    case when events.is_gauge then {{ capped_bigint('events.sessions_seen') }} end as sessions_seen,
    ticks.samples,
    case
        when events.is_gauge then cast(least(ticks.samples * ticks.tick_seconds, 86400) as bigint)
        else coalesce(counter_days.observed_seconds, 0)
    end as observed_seconds,
    not events.is_gauge and coalesce(
        counter_days.is_lower_bound or {{ is_capped(['counter_days.delta_count'], 'counter_days.delta_ms') }}, true
    ) as is_lower_bound
from events
inner join ticks using (instance_id, dt)
left join counter_days using (instance_id, event_name, category, dt)
