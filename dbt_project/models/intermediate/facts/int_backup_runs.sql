{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    dt,
    instance_id,
    run_id,
    started_at,
    duration_ms,
    status,
    backup_type,
    verify_status,
    verified_at,
    is_offsite
from {{ ref('stg_backup_run') }}
where row_status = 'used' and {{ is_build_day('dt') }}
