{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    instance_id,
    dt,
    count(*) as samples,
    count(*) filter (where is_up) as up_samples,
    count(*) filter (where not is_up) as down_samples,
    100 * up_samples / samples as uptime_pct,
    sum(ping_ms) / nullif(count(ping_ms), 0) as avg_ping_ms,
    quantile_cont(cast(ping_ms as double), 0.95) as p95_ping_ms,
    count(distinct hour(sampled_at)) as hours_with_samples,
    min(sampled_at) as first_sampled_at,
    max(sampled_at) as last_sampled_at
from {{ ref('stg_health_sample') }}
where row_status = 'used' and {{ is_build_day('dt') }}
group by instance_id, dt
