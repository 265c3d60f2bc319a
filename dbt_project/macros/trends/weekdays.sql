{% macro baseline_days() %}{{ 26 * 7 }}{% endmacro %}


{#- The weekdays of the build days that the baseline can have read. -#}
{% macro built_weekdays(build_days, published_days) -%}
    select dayofweek(built.dt) from {{ build_days }} as built
    where built.dt > (select max(published.dt) from {{ published_days }} as published) - {{ baseline_days() }}
{%- endmacro %}


{#- The model must return those weekdays, and whichever of the newest seven days it lacks as `last_dt`. -#}
{% macro get_incremental_replace_weekdays_sql(arg_dict) %}
    {%- set columns = get_quoted_csv(arg_dict['dest_columns'] | map(attribute='name')) -%}
    {%- set published_days = source('archive', 'published_days') -%}

    delete from {{ arg_dict['target_relation'] }}
    where
        not coalesce((select max(dt) from {{ published_days }}) - last_dt between 0 and 6, false)
        or dow in ({{ built_weekdays(source('archive', 'build_days'), published_days) }});

    insert into {{ arg_dict['target_relation'] }} ({{ columns }})
    select {{ columns }} from {{ arg_dict['temp_relation'] }}
{% endmacro %}
