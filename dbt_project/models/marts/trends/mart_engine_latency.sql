{{ config(materialized='incremental', incremental_strategy='replace_months') }}

{% set shares = {'p50': 0.5, 'p95': 0.95, 'p99': 0.99} %}

with

-- The engine as it was on the day: the registry can change without any day being rebuilt.
engines as (
    select
        instance_id,
        dt,
        engine
    from {{ ref('fct_coverage_daily') }}
    where table_name = 'query_snapshot' and {{ is_in_build_month('dt') }}
),

-- An idle MongoDB repeats its profiler's window, so an hour with no calls can still show a latency.
hours as not materialized (
    select * from {{ ref('fct_query_hourly') }}
    where delta_calls > 0 and {{ is_in_build_month('dt') }}
),

-- The hours are many, so they carry a number in place of the engine and the month.
days as materialized (
    select
        instance_id,
        dt,
        coalesce(engines.engine, 'UNKNOWN') as engine,
        cast(date_trunc('month', dt) as date) as month,
        sums.* exclude (instance_id, dt),
        dense_rank() over (order by coalesce(engines.engine, 'UNKNOWN'), month) as row_id
    from (
        select
            instance_id,
            dt,
            sum(delta_total_time_ms) as time_ms,
            sum(delta_calls) as calls,
            count(*) as query_hours
        from hours
        group by instance_id, dt
    ) as sums
    left join engines using (instance_id, dt)
),

latencies as not materialized (
    select
        days.row_id,
        hours.avg_latency_ms as amount
    from hours
    inner join days using (instance_id, dt)
),

percentiles as (
    {{ percentiles_of('latencies', 'row_id', shares) }}
),

months as (
    select
        row_id,
        engine,
        month,
        sum(time_ms) / sum(days.calls) as mean_ms,
        {{ capped_bigint('sum(days.calls)') }} as calls,
        cast(sum(query_hours) as bigint) as query_hours,
        count(distinct coalesce(registrations.first_instance_id, instance_id)) as instances,
        count(distinct dt) as days_observed
    from days
    left join {{ ref('stg_registrations') }} as registrations using (instance_id)
    group by row_id, engine, month
)

select
    engine,
    month,
    {% for name in shares %}
        round(percentiles.{{ name }}, 6) as {{ name }}_hourly_mean_ms,
    {% endfor %}
    round(mean_ms, 6) as avg_latency_ms,
    calls,
    query_hours,
    instances,
    days_observed
from months
left join percentiles using (row_id)
