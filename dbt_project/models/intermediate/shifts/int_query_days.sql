{{ config(materialized='incremental', incremental_strategy='replace_days') }}

with

hours as (
    select
        *,
        sum(delta_calls) over (partition by instance_id, query_id, dt order by avg_latency_ms, hour) as calls_so_far,
        sum(delta_calls) over (partition by instance_id, query_id, dt) as calls_that_day
    from {{ ref('fct_query_hourly') }}
    where delta_calls > 0 and {{ is_build_day('dt') }}
)

-- Medians, so that a few bad or busy hours do not move the day. The latency's is weighted by calls.
select
    dt,
    instance_id,
    query_id,
    {{ level_of('min(avg_latency_ms) filter (where 2 * calls_so_far >= calls_that_day)') }} as level,
    median(cast(delta_calls as double)) * count(*) as usual_calls,
    cast(sum(delta_calls) as double) as calls,
    cast(sum(delta_total_time_ms) as double) as time_ms,
    cast(sum(delta_rows_examined) as double) as rows_examined,
    dt + to_hours(min(hour)) as first_at,
    dt + to_hours(max(hour) + 1) as last_at
from hours
group by dt, instance_id, query_id
