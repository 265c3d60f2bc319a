{{ config(materialized='incremental', incremental_strategy='replace_days') }}

with

instance_days as (
    select
        instance_id,
        dt,
        reason
    from {{ ref('stg_coverage') }}
    where table_name = 'config_snapshot' and {{ is_build_day('dt') }}
),

collections as (
    select
        instance_id,
        dt,
        count(*) as collections,
        count(*) filter (where change_count > 0) as collections_with_changes,
        bool_or(is_baseline) as has_baseline
    from {{ ref('stg_config_snapshot') }}
    where row_status = 'used' and {{ is_build_day('dt') }}
    group by instance_id, dt
),

changes as (
    select
        instance_id,
        dt,
        count(*) as changes,
        count(distinct param_name) as params_changed
    from {{ ref('int_config_changes') }}
    where {{ is_build_day('dt') }}
    group by instance_id, dt
)

select
    instance_id,
    dt,
    case
        when changes.changes > 0 or collections.collections_with_changes > 0 then 'changed'
        when collections.collections > 0 then 'unchanged'
        else 'not_collected'
    end as config_status,
    coalesce(collections.collections, 0) as collections,
    coalesce(collections.collections_with_changes, 0) as collections_with_changes,
    case when config_status != 'not_collected' then coalesce(changes.changes, 0) end as changes,
    case when config_status != 'not_collected' then coalesce(changes.params_changed, 0) end as params_changed,
    coalesce(collections.has_baseline, false) as has_baseline,
    instance_days.reason as gap_reason
from instance_days
full join collections using (instance_id, dt)
full join changes using (instance_id, dt)
