{% set window_days = 7 %}
{% set min_changes = 4 %}

{{ config(materialized='incremental', incremental_strategy='replace_nearby_days', meta={'reach_days': window_days}) }}

with

changes as (
    select
        dt,
        instance_id,
        change_id,
        changed_at,
        param_name,
        old_value,
        new_value,
        change_kind
    from {{ ref('int_config_changes') }}
    where {{ is_near_build_day('dt', 2 * window_days) }}
),

param_days as (
    select
        instance_id,
        param_name,
        dt,
        count(*) as changes_that_day,
        sum(count(*)) over nearby as changes_nearby
    from changes
    group by instance_id, param_name, dt
    window nearby as (
        partition by instance_id, param_name order by dt
        range between interval {{ window_days }} day preceding and interval {{ window_days }} day following
    )
),

instance_days as (
    select
        instance_id,
        dt,
        collections,
        sum(collections) over nearby as collections_nearby
    from {{ ref('fct_config_change_daily') }}
    where {{ is_near_build_day('dt', 2 * window_days) }}
    window nearby as (
        partition by instance_id order by dt
        range between interval {{ window_days }} day preceding and interval {{ window_days }} day following
    )
)

-- The day alone catches a parameter that has just turned restless, the days around it one on a short day.
select
    changes.*,
    (changes_that_day >= {{ min_changes }} and 2 * changes_that_day > collections)
    or (changes_nearby >= {{ min_changes }} and 2 * changes_nearby > collections_nearby) as is_noise
from changes
inner join param_days using (instance_id, param_name, dt)
inner join instance_days using (instance_id, dt)
where {{ is_near_build_day('changes.dt', window_days) }}
