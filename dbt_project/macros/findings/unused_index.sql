{#- One finding for a family and its cluster, on the node registered first among those that want it. -#}
{% macro unused_index_findings() -%}
    select
        instance_id,
        'unused_index' as kind,
        'mart_index_verdict' as source_table,
        if(family_size > 1, table_family || '.' || index_family, table_name || '.' || index_name) as subject,
        verdict as status,
        reason,
        {{ unused_index_finding_words() }},
        unused_since_dt as since_dt,
        31 as tier,
        coalesce(family_bytes, 0) as weight,
        'unused_index ' || table_family || '.' || index_family as topic,
        true as is_of_cluster
    from {{ ref('mart_index_verdict') }}
    inner join (
        select instance_id, cluster_key, first_registered_at, ignored_kinds from {{ ref('int_instance_targets') }}
    ) using (instance_id)
    where
        verdict = 'candidate_unused'
        and is_first_of_family
        and not is_too_small
        and not list_contains(ignored_kinds, 'unused_index')
    qualify row_number() over (
        partition by cluster_key, table_family, index_family order by first_registered_at, instance_id
    ) = 1
{%- endmacro %}


{% macro unused_index_finding_words() -%}
    coalesce({{ bytes_text('family_bytes') }} || ' to gain', 'size unknown') as evidence,
    concat(
        'Check it, and save its definition: ', check_statement, ' Keep it if it ',
        case engine
            when 'POSTGRESQL'
                then 'backs a constraint, serves a foreign key, or '
                    || if(drop_statement is null, 'gains scans on any node.', 'is clustered or attached to a parent.')
            when 'MYSQL' then 'backs a constraint, serves a foreign key, or is not a BTREE.'
            when 'MSSQL' then 'backs a constraint, serves a foreign key, or is anything but NONCLUSTERED.'
            when 'MONGODB' then 'is unique, has expireAfterSeconds (TTL), or supports a shard key.'
        end,
        ' Otherwise, on the primary',
        case
            when hide_statement is not null
                then ', hide it: ' || hide_statement || ' If nothing suffers for a month, drop it: ' || drop_statement
            when drop_statement is not null then ', in its schema, drop it: ' || drop_statement
            else
                ', run the drop_statement that the check prints. A partition''s index goes only with its parent, '
                || 'which locks the table, so first SET lock_timeout = ''5s'';'
        end
    ) as action
{%- endmacro %}
