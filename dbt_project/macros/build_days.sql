{#- Inputs also hold the day before a build day, whose facts are not this build's to write. -#}
{% macro is_build_day(day) -%}
    {{ day }} in (select build_days.dt from {{ ref('stg_build_days') }} as build_days)
{%- endmacro %}
