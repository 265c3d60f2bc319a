{% set window_days = 90 %}
{% set stale_after_days = 7 %}
{#- DBTower lists an instance's 300 least used indexes. A day counts as full a little below that. #}
{% set full_list = 295 %}

with

instances as (
    select * from {{ ref('int_instance_targets') }}
),

indexes as (
    select * from {{ ref('int_index_use') }}
),

full_lists as (
    select
        instance_id,
        bit_or({{ day_bit('dt') }}) as full_days
    from {{ across_registrations(ref('fct_coverage_daily'), where=is_in_last_days('dt', window_days)) }}
    where table_name = 'index_usage_snapshot' and archived_rows >= {{ full_list }} * greatest(samples, 1)
    group by instance_id
),

newest_lists as (
    select
        instance_id,
        max(listed_dt) as list_dt
    from indexes
    group by instance_id
),

-- A node whose collection is off may still serve reads.
nodes as (
    select
        instances.*,
        newest_lists.list_dt,
        coalesce(full_lists.full_days, 0) as full_days
    from instances
    left join newest_lists using (instance_id)
    left join full_lists using (instance_id)
    where not instances.is_retired
),

-- Use counts on any node and in any partition, also those that are gone.
families as (
    select
        indexes.cluster_key,
        table_family,
        index_family,
        bool_or(is_partition) as is_partitioned,
        bool_or(is_unique) filter (where is_listed and not instances.is_retired) as enforces_uniqueness,
        max(last_used_dt) as used_dt,
        first(instances.instance_name order by last_used_dt desc, instances.instance_name asc) as last_used_on
    from indexes
    inner join instances using (instance_id)
    group by indexes.cluster_key, table_family, index_family
    having bool_or(is_listed and instances.is_current)
),

on_nodes as (
    select
        instance_id,
        table_family,
        index_family,
        list(index_name order by table_name, index_name) filter (where is_listed) as index_names,
        {{ capped_bigint('sum(size_bytes) filter (where is_listed)') }} as family_bytes,
        bool_or(is_listed and last_scan_count is null) as lacks_count,
        bit_or(counted_days) as family_days,
        min(watched_since_dt) as since_dt
    from indexes
    group by instance_id, table_family, index_family
),

listed_tables as (
    select distinct
        instance_id,
        table_family,
        true as has_table
    from indexes
    where is_listed
),

-- Why a node cannot vouch that the family is unused. An index is left off a full list when it is used more.
doubts as (
    select
        families.*,
        nodes.instance_name,
        nodes.index_min_days,
        on_nodes.since_dt,
        bit_count(on_nodes.family_days) as days_watched,
        case
            when nodes.list_dt is null or nodes.list_dt <= nodes.as_of_dt - {{ stale_after_days }} then 'no_list'
            when (coalesce(on_nodes.family_days, 0) & nodes.full_days) != nodes.full_days then 'left_off'
            when families.is_partitioned and nodes.full_days > 0 then 'partitions_left_off'
            when on_nodes.index_names is null then if(listed_tables.has_table, 'not_listed', 'no_such_table')
            when on_nodes.lacks_count then 'no_count'
            when days_watched < nodes.index_min_days then 'too_few_days'
        end as doubt
    from families
    inner join nodes using (cluster_key)
    left join on_nodes using (instance_id, table_family, index_family)
    left join listed_tables using (instance_id, table_family)
),

verdicts as (
    select
        cluster_key,
        table_family,
        index_family,
        used_dt,
        last_used_on,
        count(*) as node_count,
        string_agg(instance_name, ', ' order by instance_name) filter (where days_watched > 0) as nodes_watched,
        min(days_watched) as fewest_days,
        max(since_dt) as unused_since_dt,
        first({{ index_doubt() }} order by instance_name) filter (where doubt is not null) as doubt_text,
        case
            when used_dt > (select max(as_of_dt) from instances) - {{ window_days }} then 'in_use'
            when enforces_uniqueness then 'constraint_backed'
            when used_dt is not null then 'rarely_used'
            when doubt_text is not null then 'insufficient_observation'
            else 'candidate_unused'
        end as verdict
    from doubts
    where doubt is distinct from 'no_such_table'
    group by cluster_key, table_family, index_family, used_dt, last_used_on, enforces_uniqueness
),

-- Where the engine gives no size, an index is at most as large as its table with all of its indexes.
tables as (
    select
        instance_id,
        object_name as table_name,
        max(total_bytes) as table_bytes
    from {{ across_registrations(ref('fct_size_daily'), where=is_in_last_days('dt', stale_after_days)) }}
    group by instance_id, object_name
),

judged as (
    select
        indexes.*,
        instances.instance_name,
        instances.engine,
        instances.as_of_dt,
        instances.cluster_name,
        verdicts.* exclude (cluster_key, table_family, index_family),
        on_nodes.index_names,
        on_nodes.family_bytes,
        len(on_nodes.index_names) as family_size,
        row_number() over (partition by instance_id, table_family, index_family order by table_name, index_name) = 1
            as is_first_of_family,
        verdicts.verdict = 'candidate_unused' and is_first_of_family as has_statements,
        coalesce(coalesce(on_nodes.family_bytes, tables.table_bytes) < instances.index_min_size, false) as is_too_small
    from indexes
    inner join verdicts using (cluster_key, table_family, index_family)
    inner join on_nodes using (instance_id, table_family, index_family)
    inner join instances using (instance_id)
    left join tables using (instance_id, table_name)
    where indexes.is_listed and instances.is_current
)

select
    instance_id,
    instance_name,
    engine,
    as_of_dt,
    table_name,
    index_name,
    verdict,
    total_scans,
    used_dt as last_used_dt,
    last_scan_count,
    cast(bit_count(counted_days) as bigint) as observation_days,
    is_unique,
    size_bytes,
    case when verdict = 'candidate_unused' then size_bytes end as reclaimable_bytes,
    {{ index_reason(window_days) }} as reason,
    cluster_name,
    nodes_watched,
    case when verdict = 'candidate_unused' then unused_since_dt end as unused_since_dt,
    table_family,
    index_family,
    family_size,
    family_bytes,
    is_first_of_family,
    is_too_small,
    if(has_statements, {{ index_statement('check') }}, null) as check_statement,
    if(has_statements, {{ index_statement('hide') }}, null) as hide_statement,
    if(has_statements, {{ index_statement('drop') }}, null) as drop_statement
from judged
