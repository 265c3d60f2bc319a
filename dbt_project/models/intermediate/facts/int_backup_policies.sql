{{ config(materialized='ephemeral') }}

select
    instance_id,
    backup_type,
    interval_minutes,
    is_enabled,
    last_run_at
from {{ ref('stg_backup_policy_entity') }}
where is_current
qualify row_number() over (partition by instance_id, backup_type order by seen_at desc, policy_id desc) = 1
