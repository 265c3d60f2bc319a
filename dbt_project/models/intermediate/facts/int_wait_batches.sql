{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    dt,
    instance_id,
    captured_at,
    epoch(captured_at - lag(captured_at) over (partition by instance_id, dt order by captured_at)) as gap_seconds
from {{ ref('stg_wait_event_snapshot') }}
where row_status = 'used' and {{ is_build_day('dt') }} and captured_at >= {{ build_start() }}
group by instance_id, dt, captured_at
