{#- What followed an event is measured once and kept, so that years of events cost a daily run nothing.
    The measure looks some days either way, so it is taken again when a day that near is built.
    A model's `reach_days` is how far it looks ahead, and also back unless it sets `reach_back_days`. -#}

{% macro days_near(build_days, earlier, later=none) -%}
    select built.dt + cast(shifts.days as integer) as dt
    from {{ build_days }} as built
    cross join generate_series(-{{ earlier }}, {{ earlier if later is none else later }}) as shifts (days)
{%- endmacro %}


{% macro is_near_build_day(day, earlier, later=none) -%}
    {{ day }} in ({{ days_near(ref('stg_build_days'), earlier, later) }})
{%- endmacro %}


{% macro get_incremental_replace_nearby_days_sql(arg_dict) %}
    {%- set columns = get_quoted_csv(arg_dict['dest_columns'] | map(attribute='name')) -%}
    {%- set meta = model.config.meta -%}

    delete from {{ arg_dict['target_relation'] }}
    where dt in ({{ days_near(source('archive', 'build_days'), meta.reach_days, meta.get('reach_back_days')) }});

    insert into {{ arg_dict['target_relation'] }} ({{ columns }})
    select {{ columns }} from {{ arg_dict['temp_relation'] }}
    order by dt
{% endmacro %}
