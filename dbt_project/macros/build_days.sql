{#- Inputs also hold the day before a build day, whose facts are not this build's to write. -#}
{% macro is_build_day(day) -%}
    {{ day }} in (select build_days.dt from {{ ref('stg_build_days') }} as build_days)
{%- endmacro %}


{#- The first build day's midnight. Compared with a table's own time column, it spares reading the other files. -#}
{% macro build_start(minutes_before=0) -%}
    (select min(build_days.dt) - interval {{ minutes_before }} minute from {{ ref('stg_build_days') }} as build_days)
{%- endmacro %}
