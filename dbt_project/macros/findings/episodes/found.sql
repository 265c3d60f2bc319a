{#- The findings of this build, each with its cause and its score. It reads the CTE `instances`.

Each select in macros/findings/ gives instance_id, kind, source_table, a subject or a query_id, status, reason,
evidence, action, since_dt, tier and weight. Tiers in the 10s are critical, in the 20s warnings and in the 30s notices.
Within a tier, the larger weight comes first. It may also give:

    topic          what it is about, in words that stay the same while the cause does. The default is its kind.
    is_of_cluster  it belongs to the cluster, whichever node it is listed under
    place          where it is, if neither on an instance nor in a cluster
    step           a higher one is worse, within one severity
    measure        a figure that is worse when it is worse_ratio times as large. The default ratio is 1.5.
-#}
{% macro todays_findings() -%}
    with

    of_each_kind as (
        ({{ backup_findings() }})
        union all by name
        ({{ capacity_findings() }})
        union all by name
        ({{ availability_findings() }})
        union all by name
        ({{ collection_findings() }})
        union all by name
        ({{ slowdown_findings() }})
        union all by name
        ({{ traffic_findings() }})
        union all by name
        ({{ config_impact_findings() }})
        union all by name
        ({{ unused_index_findings() }})
    ),

    -- A query's id changes when it is hashed anew, but its first one stays.
    first_query_ids as (
        select
            instance_id,
            line_id as query_id,
            min(first_query_id) as first_query_id
        from {{ ref('int_query_lines') }}
        group by instance_id, line_id
    ),

    listed as (
        select
            findings.* replace (
                coalesce(findings.subject, queries.title, query_id) as subject,
                concat_ws(
                    ' ', coalesce(findings.topic, findings.kind), coalesce(first_query_ids.first_query_id, query_id)
                ) as topic,
                concat_ws(
                    ' ',
                    coalesce(
                        findings.place,
                        if(findings.is_of_cluster, 'cluster ' || instances.engine || ' ', null) || cluster_name,
                        'instance ' || instances.first_instance_id
                    ),
                    -- An instance can have two at once.
                    if(findings.kind = 'instance_slowdown', 'from ' || findings.since_dt, null)
                ) as place
            ),
            row_number() over (
                order by findings.tier asc, findings.weight desc, instance_id asc, findings.subject asc, query_id asc
            ) as priority,
            case when findings.tier < 20 then 3 when findings.tier < 30 then 2 else 1 end as severity_level
        from of_each_kind as findings
        inner join instances using (instance_id)
        left join {{ query_texts() }} as queries using (instance_id, query_id)
        left join first_query_ids using (instance_id, query_id)
        where
            (instances.is_current or findings.kind = 'backup')
            and list_position(instances.ignored_kinds, findings.kind) is null
    )

    select
        priority,
        case severity_level when 3 then 'critical' when 2 then 'warning' else 'notice' end as severity,
        kind,
        instance_id,
        subject,
        status,
        reason,
        evidence,
        action,
        query_id,
        source_table,
        since_dt,
        topic,
        concat(
            topic, ' on ', place,
            ' #' || nullif(row_number() over (partition by topic, place order by priority), 1)
        ) as cause,
        cast(if(isfinite(measure), measure, null) as double) as measure,
        round(
            1e6 * severity_level + 1e4 * coalesce(step, 0)
            + least(greatest(ln(if(measure > 0, measure, 1)) / ln(coalesce(worse_ratio, 1.5)), -4000), 4000),
            4
        ) as score
    from listed
{%- endmacro %}
