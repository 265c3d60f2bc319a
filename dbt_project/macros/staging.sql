{#- Every archived row is exactly one of these. A condition that is NULL rejects the row. -#}
{% macro row_status(is_possible, is_duplicate='revision > 0') -%}
    case when {{ is_duplicate }} then 'duplicate' when {{ is_possible }} then 'used' else 'rejected' end
{%- endmacro %}


{#- Whole microseconds add up exactly and in any order, which floats do not.
    NULL for a time that cannot be: negative, NaN, infinite, or 1e15 ms (31,000 years) and more. -#}
{% macro ms_to_us(column) -%}
    case when {{ column }} >= 0 and {{ column }} < 1e15 then try_cast({{ column }} * 1000 as bigint) end
{%- endmacro %}


{#- NULL for a time that no clock has shown, such as infinity. Date arithmetic on it would overflow. -#}
{% macro plausible_time(column) -%}
    case when {{ column }} between timestamp '1970-01-01' and timestamp '2200-01-01' then {{ column }} end
{%- endmacro %}
