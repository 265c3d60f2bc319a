{{ config(
    materialized='incremental', incremental_strategy='replace_days', meta={'sliced_by': 'index_usage_snapshot'}
) }}

with

snapshots as (
    select
        *,
        row_status = 'used' and scan_count is not null as is_usable
    from {{ ref('stg_index_usage_snapshot') }}
    where row_status != 'duplicate'
),

-- This list keeps the least used, so the series that two batches share are the smallest.
counter_hours as (
    {{ counter_rule('snapshots', keys=['table_name', 'index_name'], counters=['scan_count'], list_order='scan_count') }}
),

counter_days as (
    select
        instance_id,
        table_name,
        index_name,
        dt,
        {{ capped_bigint('sum(delta_scan_count)') }} as delta_scans,
        cast(sum(observed_seconds) as bigint) as observed_seconds,
        bool_or(is_lower_bound) as is_lower_bound,
        bool_or(has_failover) as has_failover
    from counter_hours
    group by instance_id, table_name, index_name, dt
),

readings as (
    select
        instance_id,
        table_name,
        index_name,
        dt,
        captured_at,
        case when bool_and(is_usable) then {{ capped_bigint('sum(scan_count)') }} end as scans,
        {{ capped_bigint('sum(size_bytes)') }} as size_bytes,
        coalesce(bool_or(is_unique), false) as is_unique,
        max(captured_at) over (partition by instance_id, dt) as last_batch_at,
        lag(scans ignore nulls) over (partition by instance_id, table_name, index_name, dt order by captured_at)
            as scans_before
    from snapshots
    where table_name is not null and index_name is not null and {{ is_build_day('dt') }}
    group by instance_id, table_name, index_name, dt, captured_at
),

days as (
    select
        instance_id,
        table_name,
        index_name,
        dt,
        arg_min(scans, captured_at) as first_scan_count,
        arg_max(scans, captured_at) as last_scan_count,
        bool_or(scans != scans_before and scans > 0) as has_moved,
        count(*) as samples,
        count(scans) as counted_samples,
        arg_max(size_bytes, captured_at) as size_bytes,
        arg_max(is_unique, captured_at) as is_unique,
        max(captured_at) as last_captured_at,
        bool_or(captured_at = last_batch_at) as is_in_last_batch
    from readings
    group by instance_id, table_name, index_name, dt
)

select
    instance_id,
    table_name,
    index_name,
    dt,
    counter_days.delta_scans,
    days.first_scan_count,
    days.last_scan_count,
    coalesce(counter_days.delta_scans > 0 or days.has_moved, false) as has_moved,
    days.samples,
    days.counted_samples,
    days.size_bytes,
    days.is_unique,
    days.last_captured_at,
    days.is_in_last_batch,
    coalesce(counter_days.observed_seconds, 0) as observed_seconds,
    coalesce(counter_days.is_lower_bound or counter_days.delta_scans = {{ max_bigint() }}, true) as is_lower_bound,
    coalesce(counter_days.has_failover, false) as has_failover
from days
left join counter_days using (instance_id, table_name, index_name, dt)
