{#- Any change of an index's counter is use, except to zero: that is a reset. -#}
{% macro shows_use(scan_count, count_before) -%}
    ({{ scan_count }} != {{ count_before }} and {{ scan_count }} > 0)
{%- endmacro %}


{#- A set of days is a number with a bit for each, which costs far less than a list. It holds 126 days in a row. -#}
{% macro day_bit(day) -%}
    (cast(1 as hugeint) << (({{ day }} - date '0001-01-01') % 126))
{%- endmacro %}


{#- The end of a table's name if it looks like a partition's, else ''. The look is that of one or more of:
    a date (_2026_07, _y2026m07, _2026q3, _jul_2026, 202607), a number (_7, _p7, _part_7), and _default.
    Or it is a place, as a code of two letters or a region's name. -#}
{% macro partition_suffix(table_name) -%}
    {%- set month = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?' -%}
    {%- set number = '[_-](?:(?:[pymdwqh]|fy|prt|part|partition|from|to|' ~ month ~ ')_?)?\\d+(?:[mdwqhp]\\d+)*(?:_?' ~ month ~ ')?' -%}
    {%- set default = '_(?:p|p_|part_)?default' -%}
    {%- set place = '_(?:[a-z]{2}|north|south|east|west|asia|europe|americas?|africa|apac|emea|latam|others?)' -%}
    regexp_extract(
        {{ table_name }},
        '(?i)^.+?((?:20\d{2,6}|{{ number }}|{{ default }})(?:{{ number }}|{{ default }}|_chunk)*|{{ place }})$',
        1
    )
{%- endmacro %}


{#- A partition's index's name with * for the partition's suffix. PostgreSQL makes such a name from the table's and
    the columns', cuts it to 63 bytes, and numbers it if it is then taken. What follows the table's part is kept. -#}
{% macro without_partition_suffix(index_name, table_name, table_family, suffix) -%}
    case
        when contains({{ index_name }}, {{ table_name }} || '_')
            then replace({{ index_name }}, {{ table_name }} || '_', {{ table_family }} || '_')
        when strlen({{ index_name }}) = 63 and starts_with({{ index_name }}, left({{ table_name }}, 9))
            then {{ table_family }} || '_' || left(trim(substr({{ index_name }}, list_max(list_filter(
                range(1, 64), lambda n: left({{ index_name }}, n) = left({{ table_name }}, n)
            )) + 1), '_0123456789'), 24)
        else regexp_replace({{ index_name }}, '^(.*)' || regexp_escape({{ suffix }}) || '([_-]|$)', '\1_*\2')
    end
{%- endmacro %}
