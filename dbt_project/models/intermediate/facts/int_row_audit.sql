{{ config(materialized='incremental', incremental_strategy='replace_days') }}

{% set other_tables = [
    'wait_event_snapshot', 'size_snapshot', 'index_usage_snapshot', 'health_sample', 'plan_snapshot',
    'config_snapshot', 'config_param_change', 'backup_run'
] %}

with

queries as (
    select
        dt,
        instance_id,
        count(*) as archived_rows,
        count(*) filter (where is_duplicate) as duplicate_rows
    from {{ ref('stg_query_snapshot') }}
    where {{ is_build_day('dt') }} and captured_at >= {{ build_start() }}
    group by dt, instance_id
),

-- The sightings have counted these, which spares reading the largest table's counters once more.
used_queries as (
    select
        dt,
        instance_id,
        cast(sum(used_rows) as bigint) as used_rows
    from {{ ref('int_query_sightings') }}
    where {{ is_build_day('dt') }}
    group by dt, instance_id
)

select
    dt,
    instance_id,
    'query_snapshot' as table_name,
    queries.archived_rows,
    coalesce(used_queries.used_rows, 0) as used_rows,
    queries.duplicate_rows,
    queries.archived_rows - queries.duplicate_rows - coalesce(used_queries.used_rows, 0) as rejected_rows
from queries
left join used_queries using (dt, instance_id)

{% for table in other_tables %}
    union all
    select
        dt,
        instance_id,
        '{{ table }}' as table_name,
        count(*) as archived_rows,
        count(*) filter (where row_status = 'used') as used_rows,
        count(*) filter (where row_status = 'duplicate') as duplicate_rows,
        count(*) filter (where row_status = 'rejected') as rejected_rows
    from {{ ref('stg_' ~ table) }}
    where {{ is_build_day('dt') }}
    group by dt, instance_id
{% endfor %}
