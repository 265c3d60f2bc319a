{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    dt,
    instance_id,
    query_id,
    sighting_id,
    captured_at,
    plan_hash,
    {{ masked_plan('plan_shape') }} as plan_shape
from {{ ref('stg_plan_snapshot') }}
where row_status = 'used' and {{ is_build_day('dt') }}
