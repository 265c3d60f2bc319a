{#- Days are listed, not compared: DuckDB hands a list's range to the scan, which then skips the rest of history. -#}

{% macro is_in_last_days(day, days) -%}
    {{ day }} in (
        select newest.dt - cast(days_back.range as integer)
        from (select max(published.dt) as dt from {{ ref('stg_published_days') }} as published) as newest
        cross join range({{ days }}) as days_back
    )
{%- endmacro %}


{% macro is_in_build_month(day) -%}
    {{ day }} in (
        select last_day(build_days.dt) - cast(days_back.range as integer)
        from {{ ref('stg_build_days') }} as build_days
        cross join range(31) as days_back
        where days_back.range < dayofmonth(last_day(build_days.dt))
    )
{%- endmacro %}


{% macro is_in_build_week(day) -%}
    {{ day }} in (
        select cast(date_trunc('week', build_days.dt) as date) + cast(weekdays.range as integer)
        from {{ ref('stg_build_days') }} as build_days
        cross join range(7) as weekdays
    )
{%- endmacro %}


{% macro days_between(earlier, later) -%}
    ((epoch({{ later }}) - epoch({{ earlier }})) / 86400)
{%- endmacro %}


{% macro quarter_name(day) -%}
    format('{}-Q{}', year({{ day }}), quarter({{ day }}))
{%- endmacro %}
