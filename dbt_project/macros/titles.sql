{#- A query's text on one line, without its comments or the list of parameters that SQL Server puts first.
    A text that is all comment, as when DBTower cut it inside a banner, gives the comment's words.

    A comment's two ends are first replaced by one character each, since a regular expression cannot say
    "anything but these two characters in a row". Comments nest on PostgreSQL and SQL Server. -#}
{% macro statement_of(text) -%}
    {%- set flat = '\\x01[^\\x02]*(?:\\x02|$)' -%}
    {%- set nested = namespace(comment='\\x01[^\\x01\\x02]*\\x02') -%}
    {%- for _ in range(3) -%}
        {%- set nested.comment = '\\x01(?:[^\\x01\\x02]|' ~ nested.comment ~ ')*\\x02' -%}
    {%- endfor -%}
    {%- set comment = nested.comment ~ '|' ~ flat ~ '|--[^\\r\\n]*' -%}
    {%- set space = '[\\s\\pZ\\x{feff}]' -%}
    {%- set parameters = '\\(@(?:[^()]|\\([^()]*\\))*\\)' -%}
    {%- set quoted = "''[^'']*''" ~ '|"(?:[^"\\\\]|\\\\.)*"|`[^`]*`' -%}

    {%- set marked = "replace(replace(" ~ text ~ ", '/*', ' ' || chr(1)), '*/', chr(2))" -%}
    {%- set opening = '^(?:' ~ [space, ';', comment, '(?:#|//)[^\\r\\n]*', parameters] | join('|') ~ ')+' -%}
    {%- set body = "regexp_replace(" ~ marked ~ ", '" ~ opening ~ "', '')" -%}
    {%- set bare = "regexp_replace(" ~ body ~ ", '(" ~ quoted ~ ")|" ~ comment ~ "', '\\1', 'g')" -%}
    {%- set restored = "replace(replace(" ~ bare ~ ", ' ' || chr(1), '/*'), chr(2), '*/')" -%}
    {%- set words = "regexp_replace(" ~ text ~ ", '/\\*!?|\\*/|[-=*#~_+/]{2,}', ' ', 'g')" -%}
    coalesce(
        nullif(trim(regexp_replace({{ restored }}, '{{ space }}+', ' ', 'g')), ''),
        nullif(trim(regexp_replace({{ words }}, '{{ space }}+', ' ', 'g')), '')
    )
{%- endmacro %}


{#- The place of the first word that differs between two lists. NULL if there is no other list. -#}
{% macro first_difference(words, other_words) -%}
    if({{ other_words }} is null, null, list_position(
        list_transform(list_zip({{ words }}, {{ other_words }}), lambda pair: pair[1] is distinct from pair[2]), true
    ))
{%- endmacro %}


{#- Enough of a query id to tell it from the others on its instance. -#}
{% macro short_id(id) -%}
    case
        when length({{ id }}) <= 24 then {{ id }}
        when regexp_full_match({{ id }}, '[0-9a-fA-F]+') then left({{ id }}, 12)
        else '…' || right({{ id }}, 23)
    end
{%- endmacro %}
