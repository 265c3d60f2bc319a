{#- A masked text on one line, without its comments or the list of parameters that SQL Server puts first.
    A text that is all comment, as when DBTower cut it inside a banner, stays whole. -#}
{% macro statement_of(text) -%}
    {%- set comment = '/\\*[+!]?\\s*\\??\\s*(?:\\*/|$)|(?:--[ \\t]*\\??|#[ \\t]*\\?)[ \\t\\r]*(?:\\n|$)' -%}
    {%- set space = '[\\s\\pZ\\x{feff}]' -%}
    {%- set parameters = '\\(@(?:[^()]|\\([^()]*\\))*\\)' -%}
    {%- set opening = '^(?:' ~ [space, ';', '(?:#|//)[^\\r\\n]*', parameters] | join('|') ~ ')+' -%}
    {%- set bare = "regexp_replace(regexp_replace(" ~ text ~ ", '" ~ comment ~ "', ' ', 'g'), '" ~ opening ~ "', '')" -%}
    coalesce(
        nullif(trim(regexp_replace({{ bare }}, '{{ space }}+', ' ', 'g')), ''),
        nullif(trim(regexp_replace({{ text }}, '{{ space }}+', ' ', 'g')), '')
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
