{{ config(materialized='incremental', incremental_strategy='replace_days') }}

with

probes as (
    select
        instance_id,
        dt,
        hour(sampled_at) as hour,
        count(*) filter (where is_up) as up_samples,
        count(*) filter (where not is_up) as down_samples,
        sum(ping_ms) / nullif(count(ping_ms), 0) as avg_ping_ms,
        quantile_cont(cast(ping_ms as double), 0.95) as p95_ping_ms
    from {{ ref('stg_health_sample') }}
    where row_status = 'used' and {{ is_build_day('dt') }}
    group by all
),

-- A span never crosses midnight.
span_hours as (
    select
        *,
        unnest(generate_series(hour(started_at), hour(ended_at - interval 1 microsecond))) as hour
    from {{ ref('int_health_spans') }}
    where {{ is_build_day('dt') }}
),

pieces as (
    select
        *,
        epoch_us(least(ended_at, dt + to_hours(hour + 1)) - greatest(started_at, dt + to_hours(hour))) as length_us
    from span_hours
),

clock as (
    select
        instance_id,
        dt,
        hour,
        sum(length_us) / 1e6 as observed_seconds,
        sum(if(is_up, 0, length_us)) / 1e6 as down_seconds
    from pieces
    group by instance_id, dt, hour
)

select
    instance_id,
    dt,
    cast(hour as integer) as hour,
    coalesce(probes.up_samples + probes.down_samples, 0) as samples,
    coalesce(probes.up_samples, 0) as up_samples,
    coalesce(probes.down_samples, 0) as down_samples,
    100 * (1 - clock.down_seconds / clock.observed_seconds) as uptime_pct,
    probes.avg_ping_ms,
    probes.p95_ping_ms,
    clock.observed_seconds,
    clock.down_seconds
from clock
left join probes using (instance_id, dt, hour)
