{#- One for each instance, however many kinds of data are silent. What three instances or more stopped sending on one
    day, and none sends now, is DBTower's own failure: that is one finding, under the first of them. -#}
{% macro collection_findings() -%}
    with

    collected as (
        select
            collection.*,
            sampled.table_number,
            max(last_sent_dt) over (partition by table_name) < collection.as_of_dt as is_fleet_silent,
            bool_or(table_name = 'health_sample' and status = 'collected') over (partition by instance_id) as is_probed
        from {{ ref('mart_collection') }} as collection
        inner join {{ sampled_tables() }} as sampled using (table_name)
    ),

    silent as (
        select
            *,
            status = 'stopped' and is_fleet_silent
            and count(*) over (partition by table_name, last_sent_dt) >= 3 as is_collector_stopped,
            if(is_collector_stopped, null, instance_id) as silent_instance_id
        from collected
        semi join (
            select instance_id from {{ ref('int_instance_targets') }}
            where list_position(ignored_kinds, 'collection') is null
        ) using (instance_id)
        where status in ('stopped', 'never_sent')
    ),

    -- Kinds of data that stopped together share a sentence.
    sentences as (
        select
            silent_instance_id,
            min(table_number) as first_table_number,
            count(distinct instance_id) as silent_instances,
            {{ collection_labels() }} as data_labels,
            case
                when silent_instance_id is null
                    then concat(
                        'DBTower has collected no ', data_labels, ' from ', silent_instances, ' instances after ',
                        last_sent_dt, ', and collects none from any other.'
                    )
                else {{ silence_text('data_labels', 'min(silent_since_dt)') }} || '.'
            end as sentence
        from silent
        group by silent_instance_id, status, last_sent_dt, as_of_dt
    ),

    reasons as (
        select
            silent_instance_id,
            string_agg(sentence, ' ' order by first_table_number, sentence) as sentences
        from sentences
        group by silent_instance_id
    ),

    silences as (
        select
            silent_instance_id,
            is_collector_stopped,
            min(instance_id) as instance_id,
            arg_min(instance_name, instance_id) as instance_name,
            arg_min(engine, instance_id) as engine,
            bool_and(is_probed) as is_probed,
            if(bool_or(status = 'stopped'), 'stopped', 'never_sent') as status,
            bool_or(table_name = 'query_snapshot') as lacks_queries,
            {{ collection_labels() }} as data_labels,
            count(distinct table_name) as silent_tables,
            coalesce(min(silent_since_dt) filter (where status = 'stopped'), min(silent_since_dt)) as since_dt,
            max(silent_hours) filter (where status = 'stopped') as stopped_hours
        from silent
        group by silent_instance_id, is_collector_stopped
    )

    select
        instance_id,
        'collection' as kind,
        'mart_collection' as source_table,
        'No ' || data_labels || if(is_collector_stopped, ' from any instance', '') as subject,
        status,
        {{ collection_finding_words() }},
        since_dt,
        -- One silent day may be a hiccup, and what never came is a matter of set-up.
        if(stopped_hours >= 36, 20.5, 30) as tier,
        coalesce(stopped_hours, 0) as weight,
        if(is_collector_stopped, 'collector', 'collection') as topic,
        case when is_collector_stopped then 'fleet' end as place,
        silent_tables as step
    from silences
    inner join reasons on silences.silent_instance_id is not distinct from reasons.silent_instance_id
{%- endmacro %}


{#- Over a group of silent rows. -#}
{% macro collection_labels() -%}
    array_to_string(
        list_transform(list_sort(list(distinct (table_number, data_label))), lambda each: each[2]), ', '
    )
{%- endmacro %}


{% macro collection_finding_words() -%}
    concat(
        sentences,
        if(is_probed and not is_collector_stopped, ' It answered DBTower''s probes meanwhile.', ''),
        ' No verdict covers what was not observed.'
    ) as reason,
    'none since ' || since_dt as evidence,
    if(
        is_collector_stopped,
        'Look for the collector''s errors in DBTower''s log, and check that it is switched on.',
        concat(
            'Look for its errors in DBTower''s log, and check the monitoring user''s rights',
            case
                when lacks_queries
                    then case engine
                        when 'POSTGRESQL' then ' and pg_stat_statements'
                        when 'MYSQL' then ' and performance_schema'
                        when 'MONGODB' then ' and the profiler'
                    end
            end,
            '. If the silence is meant, ', {{ how_to_ignore('collection', "'instances'", 'instance_name') }}
        )
    ) as action
{%- endmacro %}
