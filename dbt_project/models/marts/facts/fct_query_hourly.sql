{{ config(
    materialized='incremental', incremental_strategy='replace_days', meta={'sliced_by': 'query_snapshot'}
) }}

with

samples as not materialized (
    select
        instance_id,
        query_id,
        captured_at,
        calls,
        time_us,
        rows_examined,
        row_status = 'used' as is_usable
    from {{ ref('stg_query_snapshot') }}
    where not is_duplicate
),

pace as (
    select if(avg(samples) >= 720, 1, 24) as run_hours
    from {{ ref('stg_coverage') }}
    where table_name = 'query_snapshot' and samples > 0
),

activity as (
    {{ counter_rule(
        'samples',
        keys=['query_id'],
        counters=['calls', 'time_us', 'rows_examined'],
        list_order='time_us desc, calls desc, rows_examined desc',
        window_engine='MONGODB',
        run_hours='(select run_hours from pace)'
    ) }}
),

hours as (
    select
        instance_id,
        query_id,
        dt,
        hour,
        observed_seconds,
        is_lower_bound,
        has_restart,
        has_failover,
        {{ capped_bigint('delta_calls') }} as delta_calls,
        {{ us_to_ms('delta_time_us') }} as delta_total_time_ms,
        {{ capped_bigint('delta_rows_examined') }} as delta_rows_examined,
        {{ capped_bigint('coalesce(window_calls, delta_calls)') }} as latency_calls,
        {{ us_to_ms('coalesce(window_time_us, delta_time_us)') }} as latency_time_ms
    from activity
)

select
    instance_id,
    query_id,
    dt,
    hour,
    delta_calls,
    delta_total_time_ms,
    delta_rows_examined,
    latency_time_ms / nullif(latency_calls, 0) as avg_latency_ms,
    latency_calls,
    latency_time_ms,
    observed_seconds,
    is_lower_bound or {{ is_capped(['delta_calls', 'delta_rows_examined'], 'delta_total_time_ms') }} as is_lower_bound,
    has_restart,
    has_failover
from hours
