{#- Each query's first day and first text, and the engine whose quoting that text is read by.
    The engine is '' if it is unknown or has changed, and the text is then read as every engine would. -#}
{% macro first_texts() -%}
    select
        queries.*,
        coalesce(instances.engine, '') as engine
    from (
        select
            instance_id,
            query_id,
            min(first_seen_dt) as first_seen_dt,
            arg_min(text_hash, month) as text_hash
        from {{ ref('int_query_first_sightings') }}
        group by instance_id, query_id
    ) as queries
    left join (
        select
            instance_id,
            if(min(engine) = max(engine), min(engine), null) as engine
        from {{ ref('stg_database_instance') }}
        where engine != '(unknown)'
        group by instance_id
    ) as instances using (instance_id)
{%- endmacro %}


{#- Whether the profile has the plugin that gives `mask_literals`. The one that `lakehouse` writes has. -#}
{% macro can_mask() -%}
    {{ return(target is not defined or 'elt.transform.functions' in target.plugins | string) }}
{%- endmacro %}


{#- As `mask_plan` in elt/masking. -#}
{% macro masked_plan(shape) -%}
    regexp_replace({{ shape }}, '(?s)''.*|((?:[=<]|\s>)\s*-?)(?:".*|\d[\w.]*)', '\1?', 'g')
{%- endmacro %}
