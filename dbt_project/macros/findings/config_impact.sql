{% macro config_impact_findings() -%}
    select
        instance_id,
        'config_impact' as kind,
        'mart_config_impact' as source_table,
        min(change_key) || coalesce(' and ' || nullif(count(*) - 1, 0) || ' more', '') as subject,
        correlation as status,
        {{ config_impact_finding_words() }},
        change_dt as since_dt,
        -- The queries that a change hurt have findings of their own. It adds a warning if the whole instance shows it.
        if(correlation != 'followed_by_size_growth' and bool_and(latency_ratio < config_latency_ratio), 30.95, 24) as tier,
        epoch(changed_at) as weight,
        'config_impact ' || changed_at as topic
    from {{ ref('mart_config_impact') }}
    inner join {{ ref('int_instance_targets') }} using (instance_id)
    where
        change_source = 'config'
        and correlation in ('followed_by_regression', 'followed_by_latency_rise', 'followed_by_size_growth')
        and is_latest_change
        and not has_recovered
        and is_brief is not true
        and other_onset_at is null
        and {{ is_in_last_days('change_dt', 30) }}
    group by instance_id, change_dt, changed_at, correlation
{%- endmacro %}


{% macro config_impact_finding_words() -%}
    concat(
        arg_min(reason, change_key),
        ' Changed with it: '
        || nullif(array_to_string(list(change_key || ' ' || {{ value_change_text() }} order by change_key)[2:20], ', '), '')
        || '.'
    ) as reason,
    arg_min({{ value_change_text() }}, change_key) || ' on ' || change_dt as evidence,
    'Confirm that the change was meant, and test whether undoing it helps.' as action
{%- endmacro %}
