{#- Numbers as a reason spells them. -#}

{% macro number_text(value, decimals=1) -%}
    rtrim(rtrim(format('{:,.{{ decimals }}f}', cast({{ value }} as double)), '0'), '.')
{%- endmacro %}


{% macro count_text(value, one, many=none) -%}
    ({{ number_text(value) }} || if({{ number_text(value) }} = '1', ' {{ one }}', ' {{ many or one ~ "s" }}'))
{%- endmacro %}


{% macro bytes_text(value) -%}
    {%- set power = 'cast(floor(log2(greatest(' ~ value ~ ', 1)) / 10) as integer)' -%}
    {%- set amount = '(' ~ value ~ ' / 1024 ** ' ~ power ~ ')' -%}
    (
        {{ number_text('round(' ~ amount ~ ', if(' ~ amount ~ ' < 10, 2, 1))', 2) }} || ' '
        || ['bytes', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB', 'ZiB'][{{ power }} + 1]
    )
{%- endmacro %}


{% macro hours_text(value) -%}
    case
        when {{ value }} < 1 then {{ count_text('60 * ' ~ value, 'minute') }}
        when {{ value }} < 72 then {{ count_text(value, 'hour') }}
        else {{ count_text(value ~ ' / 24', 'day') }}
    end
{%- endmacro %}


{% macro shortened(text, characters) -%}
    if(length({{ text }}) > {{ characters }}, left({{ text }}, {{ characters - 1 }}) || '…', {{ text }})
{%- endmacro %}


{% macro hour_text(at) -%}
    strftime({{ at }}, '%Y-%m-%d %H:%M UTC')
{%- endmacro %}


{#- Three digits, in the unit a person would choose. -#}
{% macro duration_text(ms) -%}
    case
        when {{ ms }} < 999.5 then format('{:.3g} ms', {{ ms }})
        when {{ ms }} < 120e3 then format('{:.3g} s', {{ ms }} / 1e3)
        when {{ ms }} < 7200e3 then format('{:.3g} min', {{ ms }} / 60e3)
        when {{ ms }} < 360e6 then format('{:.3g} h', {{ ms }} / 3600e3)
        else format('{:,} h', cast({{ ms }} / 3600e3 as hugeint))
    end
{%- endmacro %}
