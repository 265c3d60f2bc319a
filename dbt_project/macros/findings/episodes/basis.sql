{#- What a finding rested on when it was last seen. If that has changed when it ends, nothing is known to be fixed. -#}

{#- A hash of the targets that decide the kind. It reads `instances`. -#}
{% macro targets_hash(kind) -%}
    {%- set query_keys = ['query_regression_pct', 'query_min_extra_seconds'] -%}
    {%- set slowdown_keys = query_keys + ['plan_regression_ratio', 'plan_min_calls'] -%}
    {%- set keys = {
        'backup': [
            'backup_gap_hours', 'log_backup_gap_hours', 'backup_policy_factor', 'backup_fallback_hours', 'cluster_name'
        ],
        'capacity': ['capacity', 'capacity_window_days', 'capacity_min_days', 'capacity_full_pct'],
        'availability': ['uptime_pct', 'uptime_min_coverage_pct', 'uptime_at_risk_pct', 'maintenance_windows'],
        'instance_slowdown': slowdown_keys,
        'plan_regression': slowdown_keys,
        'query_regression': slowdown_keys,
        'new_query': ['query_min_extra_seconds', 'query_new_share_pct'],
        'call_surge': ['query_min_extra_seconds', 'query_surge_ratio'],
        'config_impact': query_keys + [
            'plan_regression_ratio', 'config_latency_ratio', 'config_min_calls', 'config_size_growth_pct'
        ],
        'unused_index': ['index_min_days', 'index_min_size', 'cluster_name'],
    } -%}
    left(md5(case {{ kind }}
        {%- for name, its_keys in keys.items() %}
        when '{{ name }}' then cast(row(instances.{{ its_keys | join(', instances.') }}) as varchar)
        {%- endfor %}
        else ''
    end), 12)
{%- endmacro %}


{#- Each instance's published days that no operator holds for it, as a list. -#}
{% macro usable_days() -%}
    select
        instances.instance_id,
        list_filter(published.days, lambda day: not list_contains(coalesce(held.days, []), day)) as days
    from instances
    cross join (
        select coalesce(list(dt), []) as days from {{ ref('stg_published_days') }}
        where {{ is_in_last_days('dt', 400) }}
    ) as published
    left join (
        select
            instance_id,
            list(dt) as days
        from {{ across_registrations(ref('fct_coverage_daily'), where=is_in_last_days('dt', 90)) }}
        where reason = 'held'
        group by instance_id
    ) as held on instances.instance_id = held.instance_id
{%- endmacro %}


{#- How many of `usable.days` lie in the 90 up to `day`. It falls if one of them is held later. -#}
{% macro evidence_days(day) -%}
    len(list_filter(usable.days, lambda each: each between {{ day }} - 89 and {{ day }}))
{%- endmacro %}
