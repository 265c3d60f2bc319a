{#- The new value holds a number that the old one lacks, of five digits or more, and round neither in tens nor in
    twos. -#}
{% macro has_new_odd_number(old_value, new_value) -%}
    len(list_filter(
        regexp_extract_all({{ new_value }}, '\d{5,18}'),
        lambda digits: not contains({{ old_value }}, digits)
        and cast(digits as bigint) % 100 != 0
        and cast(digits as bigint) % 128 != 0
    )) > 0
{%- endmacro %}


{#- A step of mart_config_impact: the three queries that suffered most after each change. A query is described by the
    best evidence on it: its regressed flip, else its slowdown, else its means of the two weeks. -#}
{% macro config_hurt_queries() -%}
    with

    slower_means as (
        select instance_id, occasion, unnest(slower_queries) as slower
        from (select distinct instance_id, dt, occasion from changes)
        inner join measured using (instance_id, dt)
    ),

    candidates (instance_id, occasion, query_id, evidence_rank, before_avg_ms, current_avg_ms, extra_ms) as (
        select
            instance_id, occasion, query_id, 1, before_avg_ms, after_avg_ms,
            after_calls * (after_avg_ms - before_avg_ms)
        from later_flips
        where verdict = 'REGRESSED'
        union all
        select instance_id, occasion, query_id, 2, before_avg_ms, after_avg_ms, extra_time_ms
        from later_steps
        union all
        select
            instance_id, occasion, slower['query_id'], 3, slower['ms_before'], slower['ms_after'],
            slower['calls_after'] * (slower['ms_after'] - slower['ms_before'])
        from slower_means
        inner join instances using (instance_id)
        -- One incident can raise a week's mean.
        where
            round(least(slower['ms_after'], slower['median_day_ms']) / slower['ms_before'], 4)
            >= instances.config_latency_ratio
    ),

    best as (
        select * from candidates
        qualify row_number() over (
            partition by occasion, query_id order by evidence_rank asc, extra_ms desc
        ) = 1
    )

    select
        occasion,
        list({{ worst_query_text() }} order by evidence_rank asc, extra_ms desc, query_id asc)[:3] as hurt_queries
    from best
    left join {{ query_texts() }} as queries using (instance_id, query_id)
    group by occasion
{%- endmacro %}
