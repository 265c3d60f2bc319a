{#- dbt's own delete+insert removes only the keys that the new rows hold, so a withdrawn day would stay. -#}

{% macro get_incremental_replace_days_sql(arg_dict) %}
    {{ replace_periods(arg_dict, 'dt', 'dt') }}
{% endmacro %}


{#- The model must return the whole of each month that a build day falls in. `month` is its first day. -#}
{% macro get_incremental_replace_months_sql(arg_dict) %}
    {{ replace_periods(arg_dict, 'month', "cast(date_trunc('month', dt) as date)") }}
{% endmacro %}


{#- The same for weeks. `week` is the Monday. -#}
{% macro get_incremental_replace_weeks_sql(arg_dict) %}
    {{ replace_periods(arg_dict, 'week', "cast(date_trunc('week', dt) as date)") }}
{% endmacro %}


{% macro replace_periods(arg_dict, column, period_of_day) %}
    {%- set columns = get_quoted_csv(arg_dict['dest_columns'] | map(attribute='name')) -%}

    delete from {{ arg_dict['target_relation'] }}
    where {{ column }} in (select {{ period_of_day }} from {{ source('archive', 'build_days') }});

    -- In order, so that a later filter on the period skips the rest of history by its min and max.
    insert into {{ arg_dict['target_relation'] }} ({{ columns }})
    select {{ columns }} from {{ arg_dict['temp_relation'] }}
    order by {{ column }}
{% endmacro %}
