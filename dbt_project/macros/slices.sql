{#-
Builds a heavy fact a few instances at a time.

A model with `meta: {sliced_by: TABLE}` promises that each of its rows comes from one instance's rows of that source
table, on the row's `dt` and the day before. If the table is large, elt/transform/inputs.py has put views of its
slices into the schema `slices`, each with a comment that says which days to build from it. The model's statement
then runs once for each, with the source pointing at that slice alone. It is all one transaction, so a failure also
puts the whole source back.

Every other model, and every model of a small build, gets dbt's own statement.
-#}
{% macro create_table_as(temporary, relation, compiled_code, language='sql') %}
    {%- set table = (model.config.meta or {}).get('sliced_by') -%}

    {% for view, days in (slices_of(table) if table else []) %}
        {% set rows %}select * from (
            {{ compiled_code }}
        ) where {{ days }}{% endset %}
        {{ point_at(table, view) }}
        {% if loop.first %}
            {{ dbt.create_table_as(temporary, relation, rows, language, **kwargs) }}
        {% else %}
            insert into {{ relation.include(database=not temporary, schema=not temporary) }} by name {{ rows }};
        {% endif %}
        {% if loop.last %}{{ point_at(table, table) }}{% endif %}
    {% else %}
        {{ dbt.create_table_as(temporary, relation, compiled_code, language, **kwargs) }}
    {% endfor %}
{% endmacro %}


{% macro slices_of(table) %}
    {%- set views -%}
        select view_name, comment from duckdb_views()
        where schema_name = 'slices' and view_name similar to '{{ table }}_\d+'
        order by length(view_name), view_name
    {%- endset -%}
    {{ return(run_query(views).rows | map('list') | list) }}
{% endmacro %}


{% macro point_at(table, view) -%}
    create or replace view {{ api.Relation.create(schema='archive', identifier=table) }} as from slices.{{ view }};
{%- endmacro %}
