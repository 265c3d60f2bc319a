{{ config(materialized='incremental', incremental_strategy='replace_days') }}

with

last_batch as (
    select *
    from {{ ref('stg_size_snapshot') }}
    where row_status = 'used' and {{ is_build_day('dt') }}
    qualify captured_at = max(captured_at) over (partition by instance_id, dt)
)

-- Names have no schema, so one batch may hold a name several times.
select
    instance_id,
    object_name,
    dt,
    {{ capped_bigint('sum(data_bytes) + sum(index_bytes)') }} as total_bytes,
    {{ capped_bigint('sum(data_bytes)') }} as data_bytes,
    {{ capped_bigint('sum(index_bytes)') }} as index_bytes,
    {{ capped_bigint('sum(row_estimate)') }} as row_estimate,
    captured_at
from last_batch
group by instance_id, object_name, dt, captured_at
