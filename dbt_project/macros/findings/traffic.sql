{% macro traffic_findings() -%}
    select
        instance_id,
        query_id,
        kind,
        'mart_query_traffic' as source_table,
        if(kind = 'new_query', 'new', 'surge') as status,
        reason,
        {{ traffic_finding_words() }},
        since_dt,
        23.5 as tier,
        extra_ms_per_day as weight,
        if(kind = 'new_query', extra_ms_per_day, calls_per_day) as measure,
        2 as worse_ratio
    from {{ ref('mart_query_traffic') }}
    inner join {{ ref('int_instance_targets') }} as instances using (instance_id)
    where weight >= 1000 * instances.query_min_extra_seconds
{%- endmacro %}


{% macro traffic_finding_words() -%}
    if(
        kind = 'new_query',
        {{ number_text('share_pct') }} || '% of query time',
        {{ number_text('calls_ratio') }} || '× the calls'
    ) as evidence,
    if(
        kind = 'new_query',
        'Find the release that brought it, and look at its plan.',
        'Ask its application''s team whether the calls are meant: look for a loop, a retry or a lost cache.'
    ) as action
{%- endmacro %}
