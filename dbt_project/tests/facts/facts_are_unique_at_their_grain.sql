-- One test for all of them, because each dbt node costs more than the check itself.
{% set grains = {
    'fct_query_hourly': 'instance_id, query_id, dt, hour',
    'fct_query_daily': 'instance_id, query_id, dt',
    'fct_wait_event_hourly': 'instance_id, event_name, category, dt, hour',
    'fct_wait_event_daily': 'instance_id, event_name, category, dt',
    'fct_index_daily': 'instance_id, table_name, index_name, dt',
    'fct_size_daily': 'instance_id, object_name, dt',
    'fct_instance_size_daily': 'instance_id, dt',
    'fct_uptime_hourly': 'instance_id, dt, hour',
    'fct_uptime_daily': 'instance_id, dt',
    'fct_backup_daily': 'instance_id, dt',
    'fct_config_change_daily': 'instance_id, dt',
    'fct_coverage_daily': 'instance_id, table_name, dt',
    'fct_row_audit_daily': 'dt, table_name',
} %}

{% for fact, grain in grains.items() %}
    select
        '{{ fact }}' as fact,
        dt
    from {{ ref(fact) }}
    where {{ is_build_day('dt') }}
    group by {{ grain }}
    having count(*) > 1
    {% if not loop.last %}union all{% endif %}
{% endfor %}
