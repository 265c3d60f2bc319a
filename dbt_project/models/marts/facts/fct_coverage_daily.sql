{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    instance_id,
    table_name,
    dt,
    engine,
    archived_rows,
    samples,
    expected_seconds,
    observed_seconds,
    case when expected_seconds > 0 then least(100 * observed_seconds / expected_seconds, 100) end as coverage_pct,
    status,
    reason
from {{ ref('stg_coverage') }}
where {{ is_build_day('dt') }}
