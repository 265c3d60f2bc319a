{#- The words for each suspect of int_shift_suspects. -#}

{% macro flip_suspect(flips) -%}
    concat(
        'a plan flip at ', {{ hour_text(flips ~ '.flipped_at') }},
        ', from ' || {{ shortened(flips ~ '.prev_plan_shape', 80) }}
        || ' to ' || {{ shortened(flips ~ '.new_plan_shape', 80) }}
    )
{%- endmacro %}


{% macro config_suspect(changes) -%}
    concat(
        'a config change at ', {{ hour_text(changes ~ '.changed_at') }}, ', ', {{ changes }}.param_name,
        ' from ', coalesce('"' || {{ shortened(changes ~ '.old_value', 60) }} || '"', 'unset'),
        ' to ', coalesce('"' || {{ shortened(changes ~ '.new_value', 60) }} || '"', 'unset')
    )
{%- endmacro %}


{% macro mark_suspect(marks) -%}
    concat(
        'the mark "', {{ shortened(marks ~ '.mark_text', 80) }}, '" at ', {{ hour_text(marks ~ '.marked_at') }},
        if({{ marks }}.is_routine, ' (one of many)', '')
    )
{%- endmacro %}


{% macro break_suspect(events) -%}
    if({{ events }}.kind = 'failover', 'a failover', 'a restart or counter reset')
    || ' at ' || {{ hour_text(events ~ '.happened_at') }}
{%- endmacro %}


{% macro index_suspect(events) -%}
    'index ' || {{ events }}.table_name || '.' || {{ events }}.index_name || ' gone from the list after '
    || {{ hour_text(events ~ '.happened_at') }}
{%- endmacro %}


{% macro growth_suspect() -%}
    'growth of table ' || table_name || ' from ' || {{ bytes_text('old_bytes') }}
    || ' to ' || {{ bytes_text('new_bytes') }}
{%- endmacro %}


{% macro new_id_suspect() -%}
    'a new query id for the same text, as after an upgrade (it was ' || previous_query_id || ')'
{%- endmacro %}


{% macro rows_suspect() -%}
    'rows per call ' || if(direction = 1, 'up', 'down') || ' from ' || {{ number_text('before_rows_per_call') }}
    || ' to ' || {{ number_text('after_rows_per_call') }}
{%- endmacro %}


{% macro calls_suspect() -%}
    'calls ' || if(direction = 1, 'up', 'down') || ' to ' || {{ number_text('after_traffic / before_traffic', 2) }}
    || ' times as many'
{%- endmacro %}


{% macro company_suspect() -%}
    'the same shift in ' || {{ count_text('other_queries', 'other query', 'other queries') }} || ' of the instance'
{%- endmacro %}
