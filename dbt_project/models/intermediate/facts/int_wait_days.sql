{{ config(materialized='incremental', incremental_strategy='replace_days') }}

with

snapshots as (
    {{ wait_samples() }}
)

select
    dt,
    instance_id,
    event_name,
    category,
    engine,
    is_gauge,
    cast(sum(wait_count) as decimal(38, 0)) as sessions_seen,
    {{ us_to_ms('arg_max(time_us, (captured_at, time_us))') }} as last_ms
from snapshots
where is_wait and is_usable and {{ is_build_day('dt') }} and captured_at >= {{ build_start() }}
group by instance_id, event_name, category, dt, engine, is_gauge
