{#- What followed an event is measured once and kept, so that years of events cost a daily run nothing.
    The measure looks up to `reach_days` either way, so it is taken again when a day that near is built. -#}

{% macro days_near(build_days, reach_days) -%}
    select built.dt + cast(shifts.days as integer) as dt
    from {{ build_days }} as built
    cross join generate_series(-{{ reach_days }}, {{ reach_days }}) as shifts (days)
{%- endmacro %}


{% macro is_near_build_day(day, reach_days) -%}
    {{ day }} in ({{ days_near(ref('stg_build_days'), reach_days) }})
{%- endmacro %}


{% macro get_incremental_replace_nearby_days_sql(arg_dict) %}
    {%- set columns = get_quoted_csv(arg_dict['dest_columns'] | map(attribute='name')) -%}

    delete from {{ arg_dict['target_relation'] }}
    where dt in ({{ days_near(source('archive', 'build_days'), model.config.meta.reach_days) }});

    insert into {{ arg_dict['target_relation'] }} ({{ columns }})
    select {{ columns }} from {{ arg_dict['temp_relation'] }}
    order by dt
{% endmacro %}
