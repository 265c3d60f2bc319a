with

instances as (
    select * from {{ ref('int_instance_targets') }}
),

uptime as (
    select * from {{ ref('mart_uptime_monthly') }}
),

labels as (
    select
        instance_id,
        team_label
    from {{ ref('dim_instance') }}
),

registration_months as (
    select * from {{ across_registrations(ref('int_instance_months')) }}
),

-- Of one server's queries, what an older instance of the same team has counted. Replicas are servers of their own.
repeated as (
    select
        own.instance_id,
        own.month,
        max(twins.twin['time_ms']) as repeated_ms
    from registration_months as own
    cross join unnest(own.repeats) as twins (twin)
    inner join instances as own_instance on own.instance_id = own_instance.instance_id
    inner join instances as other on twins.twin['other_id'] = other.instance_id
    inner join labels as own_labels on own.instance_id = own_labels.instance_id
    inner join labels as other_labels on other.latest_instance_id = other_labels.instance_id
    where
        own_instance.engine in ('MYSQL', 'MSSQL', 'ORACLE')
        and own_instance.engine = other.engine
        and own_instance.cluster_key != other.cluster_key
        and own_labels.team_label is not distinct from other_labels.team_label
    group by own.instance_id, own.month
),

-- Growth is counted from the last size of the month before, so that the months add up.
measured as (
    select
        instance_id,
        month,
        sum(db_time_ms) as db_time_ms,
        arg_max(last_bytes, last_sized_at) as end_bytes,
        end_bytes - coalesce(
            if(lag(month) over in_order = month - interval 1 month, lag(end_bytes) over in_order, null),
            arg_min(first_bytes, first_sized_at)
        ) as growth_bytes
    from registration_months
    group by instance_id, month
    window in_order as (partition by instance_id order by month)
),

members as (
    select
        uptime.*,
        instances.cluster_key,
        measured.db_time_ms,
        measured.growth_bytes,
        repeated.repeated_ms,
        -- What a deleted instance held is gone, or is in its successor's size.
        if(
            instances.is_retired and uptime.month = max(uptime.month) over (partition by instance_id),
            null, measured.end_bytes
        ) as end_bytes
    from uptime
    inner join instances using (instance_id)
    left join measured using (instance_id, month)
    left join repeated using (instance_id, month)
),

-- A cluster's nodes hold the same data, so its largest stands for it.
flagged as (
    select
        *,
        row_number() over (
            partition by team_label, month, cluster_key
            order by end_bytes desc nulls last, growth_bytes is null asc, instance_id asc
        ) = 1 as stands_for_cluster
    from members
),

totals as (
    select
        team_label,
        month,
        max(last_dt) as last_dt,
        count(*) as instances,
        sum(observed_hours order by instance_id) as observed_hours,
        sum(expected_hours order by instance_id) as expected_hours,
        sum(downtime_minutes order by instance_id) as downtime_minutes,
        sum(planned_downtime_minutes order by instance_id) as planned_downtime_minutes,
        sum(outages) as outages,
        count(*) filter (where slo_status = 'breach') as instances_in_breach,
        count(*) filter (where slo_status = 'insufficient_coverage') as instances_unobserved,
        sum(end_bytes) filter (where stands_for_cluster) as size_bytes,
        sum(end_bytes) as size_with_replicas_bytes,
        sum(growth_bytes) filter (where stands_for_cluster) as growth_bytes,
        count(end_bytes) as instances_sized,
        sum(db_time_ms - coalesce(repeated_ms, 0)) as db_time_ms,
        coalesce(sum(repeated_ms), 0) as repeated_db_time_ms,
        count(db_time_ms) as instances_timed
    from flagged
    group by team_label, month
),

outages as (
    select
        labels.team_label,
        parts.month,
        min(parts.started_at) as from_at,
        max(parts.ended_at) as until_at
    from ({{ outages_by_month() }}) as parts
    inner join labels using (instance_id)
    where not parts.is_planned
    group by labels.team_label, parts.month, instance_id, parts.outage_started_at
),

-- A host that goes down takes all of its instances with it.
incident_starts as (
    select distinct
        team_label,
        month,
        from_at
    from outages
    qualify coalesce(from_at > max(until_at) over (
        partition by team_label, month order by from_at rows between unbounded preceding and 1 preceding
    ), true)
),

episodes as (
    select
        labels.team_label,
        history.first_seen_dt,
        if(history.is_fixed, history.resolved_dt, null) as fixed_dt
    from {{ ref('mart_finding_history') }} as history
    inner join labels using (instance_id)
),

events as (
    select
        team_label,
        cast(date_trunc('month', unnest([first_seen_dt, fixed_dt])) as date) as month,
        unnest(['opened', 'fixed']) as event
    from episodes
    union all
    select
        team_label,
        month,
        'incident' as event
    from incident_starts
),

counted as (
    select
        team_label,
        month,
        count(*) filter (where event = 'incident') as incidents,
        count(*) filter (where event = 'opened') as findings_opened,
        count(*) filter (where event = 'fixed') as findings_fixed
    from events
    group by team_label, month
),

-- Findings have a history only from the first run on. Of the months that it backfilled, nothing is known.
published as (
    select
        min(dt) as first_dt,
        least(max(dt), (select min(episodes.first_seen_dt) from episodes)) as history_from_dt
    from {{ ref('stg_published_days') }}
)

select
    totals.team_label,
    totals.month,
    totals.last_dt,
    totals.month < published.first_dt or totals.last_dt < last_day(totals.month) as is_partial_month,
    totals.instances,
    round(100 - 100 * totals.downtime_minutes / 60 / nullif(totals.observed_hours, 0), 6) as uptime_pct,
    round(100 * totals.observed_hours / totals.expected_hours, 2) as coverage_pct,
    round(totals.downtime_minutes, 3) as downtime_minutes,
    round(totals.planned_downtime_minutes, 3) as planned_downtime_minutes,
    cast(totals.outages as bigint) as outages,
    if(totals.outages is null, null, coalesce(counted.incidents, 0)) as incidents,
    totals.instances_in_breach,
    totals.instances_unobserved,
    {{ capped_bigint('totals.size_bytes') }} as size_bytes,
    {{ capped_bigint('totals.size_with_replicas_bytes') }} as size_with_replicas_bytes,
    try_cast(totals.growth_bytes as bigint) as growth_bytes,
    totals.instances_sized,
    cast(totals.db_time_ms as double) as db_time_ms,
    cast(totals.repeated_db_time_ms as double) as repeated_db_time_ms,
    totals.instances_timed,
    if(totals.last_dt < published.history_from_dt, null, coalesce(counted.findings_opened, 0)) as findings_opened,
    if(totals.last_dt < published.history_from_dt, null, coalesce(counted.findings_fixed, 0)) as findings_fixed
from totals
cross join published
left join counted on totals.team_label is not distinct from counted.team_label and totals.month = counted.month
