{% for mart in ['mart_capacity_forecast', 'mart_backup_rpo', 'mart_uptime_slo', 'mart_weekly_ops_report'] %}
    select
        '{{ mart }}' as mart,
        instance_id
    from {{ ref('int_instance_targets') }} as instances
    left join {{ ref(mart) }} as verdicts using (instance_id)
    where instances.is_current
    group by instance_id
    having count(verdicts.reason) != 1
    {% if not loop.last %}union all{% endif %}
{% endfor %}
