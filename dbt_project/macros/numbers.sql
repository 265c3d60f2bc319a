{#- A sum too large for its column stops at the column's limit: it neither wraps nor fails the build. -#}

{% macro max_bigint() -%} 9223372036854775807 {%- endmacro %}


{% macro max_ms() -%} 999999999999999.999 {%- endmacro %}


{% macro capped_bigint(value) -%}
    case when {{ value }} is not null then coalesce(try_cast({{ value }} as bigint), {{ max_bigint() }}) end
{%- endmacro %}


{% macro capped_ms(value) -%}
    case when {{ value }} is not null then coalesce(try_cast({{ value }} as decimal(18, 3)), {{ max_ms() }}) end
{%- endmacro %}


{% macro us_to_ms(value) -%}
    {{ capped_ms('cast(' ~ value ~ ' as decimal(38, 0)) * 0.001') }}
{%- endmacro %}


{% macro is_capped(counts, ms) -%}
    ({{ max_bigint() }} in ({{ counts | join(', ') }}) or {{ ms }} = {{ max_ms() }})
{%- endmacro %}


{#- A sum of doubles that does not depend on the order of the rows. `sum(x order by y)` does the same, but takes
    a large buffer for each group of many rows. -#}
{% macro stable_sum(value) -%}
    list_sum(list_sort(list({{ value }})))
{%- endmacro %}
