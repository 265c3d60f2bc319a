{#- A level is the natural logarithm of a latency in ms, so that twice as slow is the same rise for every query.
    MongoDB counts whole milliseconds and can report none: that reads as a microsecond. -#}
{% macro level_of(ms) -%}
    ln(greatest({{ ms }}, 0.001))
{%- endmacro %}


{#- The least rise that tells a step from ordinary ups and downs, whatever the query's own noise.
    The fewer days there are on either side, the more it takes. -#}
{% macro least_rise(days_after, span_before) -%}
    greatest(
        ln(case {{ days_after }} when 1 then 1.7 when 2 then 1.5 when 3 then 1.42 when 4 then 1.36 else 1.15 end),
        ln(case when {{ span_before }} < 7 then 1.8 when {{ span_before }} < 12 then 1.38 else 1 end)
    )
{%- endmacro %}


{#- Latency is back once it has lost half of a shift's rise, and what is left would not count as a shift.
    After a large one, up to 1.5 times the old latency is back. -#}
{% macro is_back(level, shift) -%}
    {{ shift }}.direction * ({{ level }} - {{ shift }}.before_level)
    < least({{ shift }}.rise / 2, greatest({{ shift }}.min_rise, least({{ shift }}.rise / 3, ln(1.5))))
{%- endmacro %}


{#- The hours from a moment to the start of a shift, negative if the moment is later. A query that pauses, as over a
    weekend, may have changed at any time from earliest_at to onset_at. -#}
{% macro hours_before(moment, shift) -%}
    date_diff('hour', {{ moment }}, least(greatest({{ moment }}, {{ shift }}.earliest_at), {{ shift }}.onset_at))
{%- endmacro %}


{#- A shift's before_<measure> and after_<measure> differ by this factor, in the direction that latency went. -#}
{% macro moved_along(measure, factor) -%}
    if(
        direction = 1,
        after_{{ measure }} > {{ factor }} * before_{{ measure }},
        before_{{ measure }} > {{ factor }} * after_{{ measure }}
    )
{%- endmacro %}


{#- The lower-case text holds the table's name as a whole word. The pattern is compiled for each row, which is slow, so
    that is left for the texts that hold the name at all. -#}
{% macro names_table(text, table_name) -%}
    if(
        contains({{ text }}, lower({{ table_name }})),
        regexp_matches({{ text }}, '(^|\W)' || regexp_escape(lower({{ table_name }})) || '(\W|$)'),
        false
    )
{%- endmacro %}


{#- The days that a step is judged from, before its own day and after it. -#}
{% macro step_days_before() %}21{% endmacro %}
{% macro step_days_after() %}13{% endmacro %}
