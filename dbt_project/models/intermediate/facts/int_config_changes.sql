{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    dt,
    instance_id,
    change_id,
    snapshot_id,
    changed_at,
    param_name,
    old_value,
    new_value,
    change_kind
from {{ ref('stg_config_param_change') }}
where row_status = 'used' and {{ is_build_day('dt') }}
