{#- Why each episode of the CTE `absent` has no finding now. It also reads `instances` and `usable`.

A recovery needs evidence of its own: that a finding is missing proves nothing. -#}
{% macro episode_endings() -%}
    {%- set endings = {
        'recovered': ['recovered', 'It was seen to be healthy again.'],
        'retired': ['gone', 'The instance was deleted from DBTower.'],
        'query_gone': ['gone', 'The query no longer runs, or has left the top queries.'],
        'index_gone': ['gone', 'The index is no longer listed.'],
        'change_gone': ['gone', 'The change is no longer in force.'],
        'ignored': ['target_changed', 'The targets file now ignores this kind.'],
        'target': ['target_changed', 'A target for it changed.'],
        'policy': ['target_changed', 'The backup policy changed. No newer backup was seen.'],
        'switched_off': ['unobserved', 'Collection from the instance was switched off.'],
        'held': ['unobserved', 'A day that it rested on is held.'],
        'silent': ['unobserved', 'The data that it rests on is missing.'],
        'aged_out': ['unobserved', 'It has left the period that its verdict looks at. No recovery was seen.'],
        'still_so': ['unobserved', 'It has not recovered, but costs too little to list or is part of another finding.'],
        'unknown': ['unobserved', 'Its verdict no longer holds, but no recovery was seen.'],
    } %}
    with

    collected as (
        select
            instance_id,
            list(table_name) filter (where status = 'collected') as tables,
            bool_or(is_unobserved) as is_any_missing
        from {{ ref('mart_collection') }}
        group by instance_id
    ),

    episodes as materialized (
        select
            absent.*,
            instances.as_of_dt,
            instances.cluster_key,
            coalesce(collected.tables, []) as collected_tables,
            collected.is_any_missing,
            case
                when instances.is_retired then 'retired'
                when list_position(instances.ignored_kinds, absent.kind) is not null then 'ignored'
                when {{ evidence_days('absent.last_seen_dt') }} < absent.evidence_days then 'held'
                when not instances.is_current and absent.kind != 'backup' then 'switched_off'
                when {{ targets_hash('absent.kind') }} != absent.targets_hash then 'target'
            end as outside_ending
        from absent
        inner join instances using (instance_id)
        inner join usable using (instance_id)
        left join collected using (instance_id)
    ),

    of_each_kind as (
        ({{ operations_endings() }})
        union all
        ({{ query_endings() }})
        union all
        ({{ config_impact_endings() }})
        union all
        ({{ unused_index_endings() }})
    ),

    words (ending, end_reason, end_detail) as (
        values
        {%- for name, (end_reason, detail) in endings.items() %}
        ('{{ name }}', '{{ end_reason }}', '{{ detail }}'){{ '' if loop.last else ',' }}
        {%- endfor %}
    )

    select
        finding_id,
        first_seen_dt,
        words.end_reason,
        words.end_detail
    from episodes
    left join of_each_kind using (finding_id, first_seen_dt)
    inner join words on coalesce(episodes.outside_ending, of_each_kind.ending, 'unknown') = words.ending
    qualify row_number() over (partition by finding_id, first_seen_dt order by words.ending) = 1
{%- endmacro %}


{#- Backups, capacity, availability and collection. -#}
{% macro operations_endings() -%}
    select
        finding_id,
        first_seen_dt,
        case episodes.kind
            when 'backup' then case
                when backups.instance_id is null then 'switched_off'
                when episodes.subject = 'Log backup' and backups.log_status is null then 'policy'
                when backups.overdue_since_at is not null or backups.problem is not null then 'still_so'
                -- After 30 days, a smaller size counts as the usual one.
                when episodes.status = 'small' and episodes.since_dt <= episodes.as_of_dt - 30 then 'aged_out'
                -- It takes a newer backup than the one that was too old. The measure was that one's age, rounded.
                when if(episodes.subject = 'Log backup', backups.last_log_success_at, backups.last_success_at)
                    >= greatest(
                        episodes.since_dt, episodes.last_seen_dt + 1 - to_seconds(3600 * episodes.measure - 5)
                    ) then 'recovered'
                else 'policy'
            end
            when 'capacity' then case
                when not list_contains(collected_tables, 'size_snapshot') then 'silent'
                when capacity.limit_bytes is null and episodes.status not in ('accelerating', 'rising') then 'silent'
                when capacity.risk_flag in ('ok', 'stable_or_shrinking', 'growth_only') then 'recovered'
            end
            when 'availability' then case
                when not list_contains(collected_tables, 'health_sample') then 'silent'
                when uptime.slo_status = 'insufficient_coverage' then 'silent'
                when uptime.down_since_at is null and uptime.slo_status = 'meets' then 'recovered'
                when episodes.topic = 'coverage' and uptime.slo_status in ('meets', 'at_risk') then 'recovered'
            end
            when 'collection' then case
                when episodes.topic = 'collector' then if(exists (
                    select 1 from {{ ref('mart_collection') }} as sent
                    group by sent.table_name
                    having bool_or(sent.last_sent_dt is not null and sent.is_unobserved)
                        and not bool_or(sent.status = 'collected')
                ), 'silent', 'recovered')
                else if(is_any_missing = false, 'recovered', 'silent')
            end
        end as ending
    from episodes
    left join {{ ref('mart_backup_rpo') }} as backups using (instance_id)
    left join {{ ref('mart_capacity_forecast') }} as capacity using (instance_id)
    left join {{ ref('mart_uptime_slo') }} as uptime using (instance_id)
    where episodes.kind in ('backup', 'capacity', 'availability', 'collection')
{%- endmacro %}


{% macro config_impact_endings() -%}
    with

    changes as (
        select
            instance_id,
            'config_impact ' || changed_at as topic,
            min(changed_at) as changed_at,
            bool_or(has_recovered) as has_recovered,
            bool_or(is_latest_change) as is_in_force
        from {{ ref('mart_config_impact') }}
        where change_source = 'config'
        group by all
    )

    select
        finding_id,
        first_seen_dt,
        case
            when changes.has_recovered then if(exists (
                select 1 from {{ ref('int_query_shifts') }} as shifts
                where
                    shifts.instance_id = episodes.instance_id
                    and shifts.direction = 1
                    and shifts.onset_at
                    between changes.changed_at - interval 2 hour and changes.changed_at + interval 1 day
                    and not shifts.is_query_gone
            ), 'recovered', 'query_gone')
            when changes.is_in_force is not true then 'change_gone'
            when episodes.since_dt <= episodes.as_of_dt - 30 then 'aged_out'
        end as ending
    from episodes
    left join changes using (instance_id, topic)
    where episodes.kind = 'config_impact'
{%- endmacro %}


{% macro unused_index_endings() -%}
    with

    families as (
        select
            instances.cluster_key,
            'unused_index ' || table_family || '.' || index_family as topic,
            bool_or(verdict in ('in_use', 'rarely_used')) as is_used
        from {{ ref('mart_index_verdict') }}
        inner join instances using (instance_id)
        group by all
    ),

    -- DBTower lists the 300 least used. An index that leaves a full list may still exist.
    short_lists as (
        select instance_id
        from {{ across_registrations(ref('fct_coverage_daily'), where=is_in_last_days('dt', 1)) }}
        where table_name = 'index_usage_snapshot' and archived_rows between 1 and 294 * samples
    )

    select
        finding_id,
        first_seen_dt,
        case
            when families.is_used then 'recovered'
            when not list_contains(collected_tables, 'index_usage_snapshot') then 'silent'
            when families.is_used is null and episodes.instance_id in (from short_lists) then 'index_gone'
        end as ending
    from episodes
    left join families using (cluster_key, topic)
    where episodes.kind = 'unused_index'
{%- endmacro %}
