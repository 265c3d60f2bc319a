{#-
Builds a heavy fact a few instances at a time.

A model with `meta: {sliced_by: TABLE}` promises that each of its rows comes from one instance's rows of
archive.TABLE. If that table is large, elt/transform/slices.py has put views of its parts into the schema `slices`.
The model's statement then runs once for each, with archive.TABLE pointing at that part alone. It is all one
transaction, so a failure also puts the whole table back.

Every other model, and every model of a small build, gets dbt's own statement.
-#}
{% macro create_table_as(temporary, relation, compiled_code, language='sql') %}
    {%- set table = (model.config.meta or {}).get('sliced_by') -%}
    {%- set slices = slices_of(table) if table else [] -%}

    {% if slices %}{{ point_at(table, slices[0]) }}{% endif %}
    {{ dbt.create_table_as(temporary, relation, compiled_code, language, **kwargs) }}
    {% for slice in slices[1:] %}
        {{ point_at(table, slice) }}
        insert into {{ relation.include(database=not temporary, schema=not temporary) }} by name (
            {{ compiled_code }}
        );
    {% endfor %}
    {% if slices %}{{ point_at(table, table) }}{% endif %}
{% endmacro %}


{% macro slices_of(table) %}
    {%- set views -%}
        select view_name from duckdb_views()
        where schema_name = 'slices' and view_name similar to '{{ table }}_\d+'
        order by length(view_name), view_name
    {%- endset -%}
    {{ return(run_query(views).columns[0].values() | list) }}
{% endmacro %}


{% macro point_at(table, view) -%}
    create or replace view {{ api.Relation.create(schema='archive', identifier=table) }} as from slices.{{ view }};
{%- endmacro %}
