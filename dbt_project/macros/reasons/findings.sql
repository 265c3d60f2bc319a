{#- The words of mart_findings. Each kind's macro gives its `evidence` and `action` columns. -#}

{% macro backup_finding_words() -%}
    coalesce(
        {{ hours_text("if(full_status = 'ok', log_gap_hours, gap_hours)") }} || ' old', 'none on record'
    ) as evidence,
    'Find the cause in DBTower''s backup history, then take a backup and verify it.' as action
{%- endmacro %}


{% macro capacity_finding_words() -%}
    {{ number_text('used_pct') }} || '% used' || coalesce(
        ', ' || {{ count_text('round(nullif(days_to_threshold, 0))', 'day') }} || ' left', ''
    ) as evidence,
    'Add space, or purge or archive what is growing.' as action
{%- endmacro %}


{% macro availability_finding_words() -%}
    if(
        slo_status = 'insufficient_coverage',
        {{ number_text('coverage_pct') }} || '% of hours probed',
        {{ number_text('window_uptime_pct', 3) }} || '% up, target ' || {{ number_text('target_pct', 4) }} || '%'
    ) as evidence,
    if(
        slo_status = 'insufficient_coverage',
        'Check that DBTower is probing it and that no day is held.',
        'Review the outages, and put off work that needs downtime.'
    ) as action
{%- endmacro %}


{% macro config_impact_finding_words() -%}
    'changed on ' || change_dt as evidence,
    'Confirm that the change was meant, and test whether undoing it helps.' as action
{%- endmacro %}


{% macro unused_index_finding_words() -%}
    coalesce({{ bytes_text('reclaimable_bytes') }} || ' to gain', 'size unknown') as evidence,
    'Save its definition, hide or disable it where the engine allows, and drop it if nothing suffers.' as action
{%- endmacro %}


{% macro plan_regression_finding_words() -%}
    {{ duration_text('before_avg_ms') }} || ' to ' || {{ duration_text('after_avg_ms') }} as evidence,
    'Compare the two plans, then refresh statistics or restore the earlier plan.' as action
{%- endmacro %}


{% macro instance_slowdown_finding_words() -%}
    concat(
        {{ number_text('crowds.usual_ratio') }} || '× slower, ',
        {{ duration_text('crowds.daily_ms') }} || ' more a day'
    ) as evidence,
    'Look at the instance before any one query: its disk, memory, waits and settings since then.' as action
{%- endmacro %}


{% macro query_regression_finding_words() -%}
    {{ duration_text('before_avg_ms') }} || ' to ' || {{ duration_text('current_avg_ms') }} as evidence,
    if(
        shape = 'step',
        'Check its suspects in mart_query_shift, its plan, and what was released at the onset.',
        'Check whether it reads more as its tables grow, and whether an index or a purge would stop that.'
    ) as action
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


{% macro instance_slowdown_reason() -%}
    concat(
        crowds.query_count, ' queries slowed down together ',
        if(
            crowds.shape = 'step',
            'at ' || {{ hour_text('instance_onset_at') }},
            'from about ' || cast(instance_onset_at as date)
        ),
        ', typically ' || {{ number_text('crowds.usual_ratio') }} || '×',
        ', which costs ', {{ duration_text('crowds.daily_ms') }}, ' a day; the worst are ',
        array_to_string(crowds.worst, ', '),
        '; suspects (a correlation, not proof of cause): ' || nullif(crowds.suspects, ''),
        '.'
    )
{%- endmacro %}


{% macro worst_query_text() -%}
    concat(
        '"' || {{ query_start('queries.query_text', 60) }} || '" ',
        '(id ', query_id, ', ', {{ duration_text('before_avg_ms') }}, ' to ', {{ duration_text('current_avg_ms') }}, ')'
    )
{%- endmacro %}


{% macro query_start(text, characters) -%}
    {{ shortened("regexp_replace(" ~ text ~ ", '\\s+', ' ', 'g')", characters) }}
{%- endmacro %}
