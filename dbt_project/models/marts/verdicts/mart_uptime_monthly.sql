with

instances as (
    select
        targets.*,
        labels.team_label,
        labels.environment,
        labels.region,
        labels.cluster_label
    from {{ ref('int_instance_targets') }} as targets
    inner join {{ ref('dim_instance') }} as labels using (instance_id)
    where instance_id = targets.latest_instance_id
),

observed as (
    select
        instance_id,
        month,
        sum(observed_seconds order by registration_id) as observed_seconds,
        min(coalesce(least(first_sampled_at, first_sized_at), last_query_dt)) as first_seen_at,
        max(greatest(last_sampled_at, last_sized_at, last_query_dt)) as last_seen_at
    from {{ across_registrations(ref('int_instance_months')) }} as months
    group by instance_id, month
),

-- A deleted instance is expected until it was last seen. One that never was seen has no months.
lives as (
    select
        instance_id,
        least(instances.first_registered_at, min(observed.first_seen_at)) as first_at,
        if(instances.is_retired, max(observed.last_seen_at) + interval 1 second, timestamp 'infinity') as last_at
    from instances
    left join observed using (instance_id)
    group by instance_id, instances.first_registered_at, instances.is_retired
),

calendar as (
    select
        cast(unnest(generate_series(date_trunc('month', min(dt)), max(dt), interval 1 month)) as date) as month,
        max(dt) + 1 as now_at
    from {{ ref('stg_published_days') }}
),

periods as (
    select
        lives.instance_id,
        calendar.month,
        greatest(lives.first_at, calendar.month) as from_at,
        least(lives.last_at, calendar.month + interval 1 month) as due_until_at,
        least(due_until_at, calendar.now_at) as until_at,
        least(last_day(calendar.month), calendar.now_at - 1) as last_dt
    from lives
    cross join calendar
    where lives.last_at is not null and from_at < until_at
),

outage_parts as (
    {{ outages_by_month() }}
),

outages as (
    select
        instance_id,
        month,
        coalesce({{ stable_sum('if(is_planned, null, minutes)') }}, 0) as unplanned_minutes,
        {{ stable_sum('if(is_planned, minutes, null)') }} as planned_minutes
    from outage_parts
    group by instance_id, month, outage_started_at
),

downtime as (
    select
        instance_id,
        month,
        {{ stable_sum('unplanned_minutes') }} as down_minutes,
        {{ stable_sum('planned_minutes') }} as planned_minutes,
        count(*) filter (where unplanned_minutes > 0) as outages,
        nullif(max(unplanned_minutes), 0) as longest_minutes
    from outages
    group by instance_id, month
),

evidence as (
    select
        instances.*,
        periods.* exclude (instance_id),
        observed.observed_seconds / 60 as observed_minutes,
        if(observed_minutes is null, null, coalesce(downtime.down_minutes, 0)) as unplanned_minutes,
        if(observed_minutes is null, null, coalesce(downtime.planned_minutes, 0)) as excused_minutes,
        if(observed_minutes is null, null, coalesce(downtime.outages, 0)) as outage_count,
        downtime.longest_minutes,
        greatest(epoch(periods.until_at - periods.from_at) / 60, observed_minutes) as expected_minutes,
        epoch(periods.due_until_at - periods.until_at) / 60 as minutes_to_come,
        100 * coalesce(observed_minutes, 0) / expected_minutes as covered_pct,
        100 - 100 * unplanned_minutes / observed_minutes as measured_pct
    from periods
    inner join instances using (instance_id)
    left join observed using (instance_id, month)
    left join downtime using (instance_id, month)
),

-- As in mart_uptime_slo, a month that was hardly probed is a breach only if it would be with every other hour up.
-- Nor is one that is not over, while its remaining days could still bring it to the target.
verdicts as (
    select
        *,
        round(covered_pct, 4) >= uptime_min_coverage_pct and observed_minutes is not null as is_covered,
        (if(is_covered, observed_minutes, expected_minutes) + minutes_to_come) * (100 - uptime_pct) / 100
            as allowed_minutes,
        round(100 - 100 * unplanned_minutes / allowed_minutes, 4) + 0 as remaining_pct,
        case
            when remaining_pct < 0 then 'breach'
            when not is_covered then 'insufficient_coverage'
            when minutes_to_come > 0 and (remaining_pct < uptime_at_risk_pct or measured_pct < uptime_pct)
                then 'at_risk'
            else 'meets'
        end as slo_status
    from evidence
),

running_totals as (
    select
        *,
        sum(minutes) over (partition by instance_id, month order by started_at) as minutes_so_far
    from outage_parts
    where not is_planned
),

onsets as (
    select
        instance_id,
        month,
        cast(min(
            running_totals.ended_at - to_seconds(60 * (running_totals.minutes_so_far - verdicts.allowed_minutes))
        ) as date) as since_dt
    from running_totals
    inner join verdicts using (instance_id, month)
    where verdicts.slo_status = 'breach' and running_totals.minutes_so_far > verdicts.allowed_minutes
    group by instance_id, month
)

select
    instance_id,
    instance_name,
    engine,
    team_label,
    environment,
    region,
    cluster_label,
    month,
    last_dt,
    from_at > month or until_at < month + interval 1 month as is_partial_month,
    slo_status,
    verdicts.uptime_pct as target_pct,
    round(measured_pct, 6) as uptime_pct,
    round(unplanned_minutes, 3) as downtime_minutes,
    round(excused_minutes, 3) as planned_downtime_minutes,
    round(allowed_minutes, 3) as budget_minutes,
    if(slo_status = 'insufficient_coverage', null, remaining_pct) as error_budget_remaining_pct,
    outage_count as outages,
    round(longest_minutes, 3) as longest_outage_minutes,
    round(coalesce(observed_minutes, 0) / 60, 6) as observed_hours,
    round(expected_minutes / 60, 6) as expected_hours,
    round(covered_pct, 2) as coverage_pct,
    since_dt,
    {{ monthly_uptime_reason() }} as reason
from verdicts
left join onsets using (instance_id, month)
