{{ config(materialized='incremental', incremental_strategy='replace_days') }}

with

days as (
    select
        instance_id,
        query_id,
        dt,
        {{ capped_bigint('sum(delta_calls)') }} as delta_calls,
        {{ capped_ms('sum(delta_total_time_ms)') }} as delta_total_time_ms,
        {{ capped_bigint('sum(delta_rows_examined)') }} as delta_rows_examined,
        {{ capped_bigint('sum(latency_calls)') }} as latency_calls,
        {{ capped_ms('sum(latency_time_ms)') }} as latency_time_ms,
        cast(sum(observed_seconds) as bigint) as observed_seconds,
        bool_or(is_lower_bound) as is_lower_bound
    from {{ ref('fct_query_hourly') }}
    where {{ is_build_day('dt') }}
    group by instance_id, query_id, dt
)

select
    instance_id,
    query_id,
    dt,
    delta_calls,
    delta_total_time_ms,
    delta_rows_examined,
    latency_time_ms / nullif(latency_calls, 0) as avg_latency_ms,
    latency_calls,
    latency_time_ms,
    observed_seconds,
    is_lower_bound or {{ is_capped(['delta_calls', 'delta_rows_examined'], 'delta_total_time_ms') }} as is_lower_bound
from days
