-- depends_on: {{ source('archive', 'build_days') }}
{% for table in ['query_snapshot', 'health_sample', 'backup_run'] %}
    select dt, '{{ table }}' as table_name, count(*) as archived_rows
    from archive.{{ table }}
    where dt in (select dt from archive.build_days)
    group by dt
    {% if not loop.last %}union all{% endif %}
{% endfor %}
