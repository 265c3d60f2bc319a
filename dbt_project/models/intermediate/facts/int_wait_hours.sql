{{ config(
    materialized='incremental', incremental_strategy='replace_days', meta={'sliced_by': 'wait_event_snapshot'}
) }}

with

snapshots as not materialized (
    {{ wait_samples() }}
),

counter_samples as not materialized (
    select * from snapshots
    where is_wait and not is_gauge
),

counted as (
    {{ counter_rule(
        'counter_samples',
        keys=['event_name', 'category'],
        counters=['wait_count', 'time_us'],
        list_order='time_us desc, wait_count desc'
    ) }}
)

select
    dt,
    instance_id,
    event_name,
    category,
    hour,
    false as is_gauge,
    {{ us_to_ms('delta_time_us') }} as delta_ms,
    {{ capped_bigint('delta_wait_count') }} as delta_count,
    observed_seconds,
    is_lower_bound,
    null as sessions_seen
from counted
union all
select
    dt,
    instance_id,
    event_name,
    category,
    cast(hour(captured_at) as integer) as hour,
    is_gauge,
    null as delta_ms,
    null as delta_count,
    null as observed_seconds,
    null as is_lower_bound,
    cast(sum(wait_count) as decimal(38, 0)) as sessions_seen
from snapshots
where is_gauge and is_wait and is_usable and {{ is_build_day('dt') }} and captured_at >= {{ build_start() }}
group by all
