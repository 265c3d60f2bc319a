{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    instance_id,
    dt,
    count(*) as total_runs,
    count(*) filter (where status = 'SUCCESS') as success_runs,
    count(*) filter (where status = 'FAILED') as failed_runs,
    count(*) filter (where status = 'UNSUPPORTED') as unsupported_runs,
    count(*) filter (where verify_status = 'VERIFIED') as verified_runs,
    count(*) filter (where verify_status = 'FAILED') as verify_failed_runs,
    count(*) filter (where status = 'SUCCESS' and backup_type is distinct from 'LOG') as full_success_runs,
    count(*) filter (where status = 'SUCCESS' and is_offsite) as offsite_runs,
    max(started_at) as last_started_at
from {{ ref('int_backup_runs') }}
where {{ is_build_day('dt') }}
group by instance_id, dt
