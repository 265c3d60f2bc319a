{{ config(materialized='incremental', incremental_strategy='replace_nearby_days', meta={'reach_days': 1}) }}

with

breaks as (
    select distinct
        dt,
        instance_id,
        if(has_failover, 'failover', 'restart') as kind,
        dt + to_hours(hour) as happened_at
    from {{ ref('fct_query_hourly') }}
    where (has_restart or has_failover) and {{ is_near_build_day('dt', 1) }}
),

indexes as (
    select * from {{ ref('fct_index_daily') }}
    where {{ is_near_build_day('dt', 2) }}
),

next_lists as (
    select
        instance_id,
        table_name,
        index_name,
        dt - 1 as dt
    from indexes
),

indexes_gone as (
    select
        dt,
        instance_id,
        'index_gone' as kind,
        last_captured_at as happened_at,
        table_name,
        index_name
    from indexes
    semi join next_lists using (instance_id, dt)
    anti join next_lists as listed using (instance_id, table_name, index_name, dt)
    where {{ is_near_build_day('dt', 1) }}
),

sizes as (
    select * from {{ ref('fct_size_daily') }}
    where total_bytes > 0 and {{ is_near_build_day('dt', 2) }}
),

-- One row each time a table passes a mark on a scale with steps of 5%, so that years of sizes make few rows.
resized as (
    select
        today.dt,
        instance_id,
        'resized' as kind,
        today.captured_at as happened_at,
        object_name as table_name,
        yesterday.total_bytes as old_bytes,
        today.total_bytes as new_bytes
    from sizes as today
    inner join sizes as yesterday using (instance_id, object_name)
    where
        yesterday.dt = today.dt - 1
        and floor(ln(today.total_bytes) / ln(1.05)) != floor(ln(yesterday.total_bytes) / ln(1.05))
        and {{ is_near_build_day('today.dt', 1) }}
)

{% for kind in ['breaks', 'indexes_gone', 'resized'] %}
    select * from {{ kind }}  -- noqa: AM07
    {% if not loop.last %}union all by name{% endif %}
{% endfor %}
