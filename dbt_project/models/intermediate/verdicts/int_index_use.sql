{% set window_days = 90 %}
{% set remembered = 'interval 13 month' %}

with

instances as (
    select * from {{ ref('int_instance_targets') }}
),

-- A month more than is remembered, for the count before the first one.
months as not materialized (
    select * from {{ across_registrations(ref('int_index_months'), where=is_in_last_days('month', 15 * 31)) }}
),

days as not materialized (
    select * from {{ across_registrations(ref('fct_index_daily'), where=is_in_last_days('dt', window_days)) }}
),

recent as materialized (
    select
        instance_id,
        table_name,
        index_name,
        bit_or(if(counted_samples > 0, {{ day_bit('dt') }}, 0)) as counted_days,
        sum(delta_scans) as scans,
        min(last_scan_count) != max(first_scan_count) or max(last_scan_count) != min(first_scan_count) as has_changed,
        max(last_captured_at) as listed_at,
        arg_max_null(last_scan_count, last_captured_at) as newest_scan_count,
        arg_max_null(size_bytes, last_captured_at) as size_bytes,
        arg_max(is_unique, last_captured_at) as is_unique,
        listed_at = max(listed_at) over (partition by instance_id) as is_listed
    from days
    group by instance_id, table_name, index_name
),

-- The facts count nothing across a gap of days, so a few counters have changed with no scan counted.
unexplained as (
    select * from recent
    where has_changed and coalesce(scans, 0) = 0
),

readings as (
    select
        *,
        lag(last_scan_count) over (partition by instance_id, table_name, index_name order by last_captured_at)
            as count_before
    from days
    semi join unexplained using (instance_id, table_name, index_name)
    where counted_samples > 0
),

-- After a fall, the whole count is new. Another node's count shows that it was used, but not how often since.
gaps as (
    select
        instance_id,
        table_name,
        index_name,
        sum(if(has_failover, 0, first_scan_count - if(first_scan_count > count_before, count_before, 0))) as scans
    from readings
    where {{ shows_use('first_scan_count', 'count_before') }}
    group by instance_id, table_name, index_name
),

watched as materialized (
    select
        instance_id,
        table_name,
        index_name,
        min(first_dt) as since_dt,
        max(last_used_dt) as used_dt,
        coalesce(used_dt >= max(first_dt), false) as is_used_lately
    from months
    group by instance_id, table_name, index_name
),

names as materialized (
    select distinct
        instance_id,
        table_name,
        index_name,
        instances.cluster_key,
        instances.engine
    from watched
    full join recent using (instance_id, table_name, index_name)
    inner join instances using (instance_id)
),

-- Only PostgreSQL lists partitions as tables.
tables as (
    select distinct
        cluster_key,
        table_name
    from names
    where engine = 'POSTGRESQL'
),

suffixes as (
    select
        cluster_key,
        table_name,
        {{ partition_suffix('table_name') }} as suffix,
        left(table_name, -length(suffix)) || '_*' as table_family
    from tables
    where suffix != ''
),

-- A place or a plain number may be part of a name, as in iso_3166 and iso_4217, so those need company.
partitions as (
    select * from suffixes
    window siblings as (partition by cluster_key, table_family)
    qualify
        bool_or(regexp_matches(suffix, '(?i)^_0|^_?20\d\d|000$|[a-z]_?\d|\d[_-]|default')) over siblings
        or count(*) filter (where not regexp_matches(suffix, '\d')) over siblings >= 2
        or list_has_all(list(suffix) over siblings, ['_1', '_2', '_3'])
        or count(*) over siblings >= 5
),

-- PostgreSQL numbers an index whose name is taken, as by a rebuilt partition's old copy. The number tells indexes
-- apart only where one table has several of that name. A name that was cut is known by its length, so it stays whole.
plain_names as (
    select
        *,
        regexp_replace(index_name, '_idx\d+$', '_idx') as unnumbered_name,
        if(count(*) over same_name = 1 and strlen(index_name) < 63, unnumbered_name, index_name) as plain_name
    from names
    window same_name as (partition by instance_id, table_name, regexp_replace(index_name, '_idx\d+$', '_idx'))
),

members as materialized (
    select
        plain_names.* exclude (unnumbered_name, plain_name),
        partitions.suffix is not null as is_partition,
        coalesce(partitions.table_family, table_name) as table_family,
        if(
            is_partition,
            {{ without_partition_suffix('plain_name', 'table_name', 'partitions.table_family', 'partitions.suffix') }},
            index_name
        ) as index_family
    from plain_names
    left join partitions using (cluster_key, table_name)
),

families as materialized (
    select
        watched.*,
        min(watched.since_dt) over (partition by instance_id, members.table_family, members.index_family)
            as family_since_dt
    from watched
    inner join members using (instance_id, table_name, index_name)
),

-- Use can also show between two months. A partition that is new to its family began at zero.
month_starts as (
    select
        months.*,
        coalesce(
            lag(months.last_scan_count) over (
                partition by instance_id, table_name, index_name order by months.first_dt, months.registration_id
            ),
            if(months.first_dt > families.family_since_dt, 0, null)
        ) as count_before
    from months
    inner join families using (instance_id, table_name, index_name)
    where not families.is_used_lately
),

between_months as (
    select
        instance_id,
        table_name,
        index_name,
        max(first_dt) as used_dt
    from month_starts
    where {{ shows_use('first_scan_count', 'count_before') }}
    group by instance_id, table_name, index_name
),

history as (
    select
        instance_id,
        table_name,
        index_name,
        cast(instances.as_of_dt - {{ remembered }} as date) as remembered_from,
        greatest(watched.since_dt, remembered_from) as watched_since_dt,
        greatest(watched.used_dt, between_months.used_dt) as used_dt
    from watched
    inner join instances using (instance_id)
    left join between_months using (instance_id, table_name, index_name)
)

select
    instance_id,
    table_name,
    index_name,
    members.cluster_key,
    members.table_family,
    members.index_family,
    members.is_partition,
    history.watched_since_dt,
    if(history.used_dt >= history.remembered_from, history.used_dt, null) as last_used_dt,
    coalesce(recent.is_listed, false) as is_listed,
    cast(recent.listed_at as date) as listed_dt,
    coalesce(recent.counted_days, 0) as counted_days,
    if(recent.counted_days > 0, {{ capped_bigint('coalesce(gaps.scans, recent.scans, 0)') }}, null) as total_scans,
    recent.newest_scan_count as last_scan_count,
    recent.size_bytes,
    recent.is_unique
from members
left join history using (instance_id, table_name, index_name)
left join recent using (instance_id, table_name, index_name)
left join gaps using (instance_id, table_name, index_name)
