{{ config(materialized='incremental', incremental_strategy='replace_days') }}

{% set dated_tables = [
    'query_snapshot', 'wait_event_snapshot', 'size_snapshot', 'index_usage_snapshot', 'health_sample',
    'plan_snapshot', 'config_snapshot', 'config_param_change', 'backup_run'
] %}

{% for table in dated_tables %}
    select
        dt,
        instance_id,
        '{{ table }}' as table_name,
        count(*) as archived_rows,
        count(*) filter (where row_status = 'used') as used_rows,
        count(*) filter (where row_status = 'duplicate') as duplicate_rows,
        count(*) filter (where row_status = 'rejected') as rejected_rows
    from {{ ref('stg_' ~ table) }}
    where
        {{ is_build_day('dt') }}
        {% if table in ('query_snapshot', 'wait_event_snapshot') %}and captured_at >= {{ build_start() }}{% endif %}
    group by dt, instance_id
    {% if not loop.last %}union all{% endif %}
{% endfor %}
