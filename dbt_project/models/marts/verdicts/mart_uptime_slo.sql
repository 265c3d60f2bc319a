{% set window_days = 30 %}

with

instances as (
    select
        *,
        as_of_dt - {{ window_days - 1 }} as window_start_dt
    from {{ ref('int_instance_targets') }}
    where is_current
),

-- A probe stands for the time until the next one, but never for hours without any. Alone, for a minute.
days as (
    select
        *,
        least(
            60 * hours_with_samples / samples,
            if(samples > 1, epoch(last_sampled_at - first_sampled_at) / 60 / (samples - 1), 1)
        ) as minutes_per_sample
    from {{ ref('fct_uptime_daily') }}
    where {{ is_in_last_days('dt', window_days) }}
),

totals as (
    select
        instance_id,
        sum(samples) as samples,
        sum(down_samples) as down_samples,
        sum(hours_with_samples) as observed_hours,
        sum(down_samples * minutes_per_sample order by dt) as downtime_minutes,
        min(first_sampled_at) as first_sampled_at,
        first(dt order by days.uptime_pct asc, dt desc) as worst_day_dt,
        min(days.uptime_pct) as worst_day_uptime_pct,
        sum(avg_ping_ms * up_samples order by dt) / sum(up_samples) filter (where avg_ping_ms is not null)
            as avg_ping_ms,
        max(p95_ping_ms) as worst_day_p95_ping_ms
    from days
    inner join instances using (instance_id)
    where dt >= instances.window_start_dt
    group by instance_id
),

evidence as (
    select
        instances.*,
        totals.* exclude (instance_id),
        greatest(date_diff(
            'hour',
            greatest(instances.window_start_dt, least(instances.registered_at, totals.first_sampled_at)),
            instances.as_of_dt + 1
        ), 0) as expected_hours,
        100 - 100 * totals.down_samples / totals.samples as window_uptime_pct,
        round(100 - 100 * (100 - window_uptime_pct) / (100 - instances.uptime_pct), 4) + 0 as remaining_pct,
        100 * coalesce(totals.observed_hours, 0) / nullif(expected_hours, 0) as coverage_pct,
        round(60 * expected_hours * (100 - instances.uptime_pct) / 100, 4) as budget_minutes
    from instances
    left join totals using (instance_id)
),

verdicts as (
    select
        *,
        coalesce(coverage_pct >= uptime_min_coverage_pct, false) as is_covered,
        case
            when is_covered and remaining_pct < 0 then 'breach'
            -- Too much downtime, even if it was up in every hour that nobody watched.
            when not is_covered and downtime_minutes > budget_minutes then 'breach'
            when not is_covered then 'insufficient_coverage'
            when remaining_pct < uptime_at_risk_pct then 'at_risk'
            else 'meets'
        end as slo_status
    from evidence
)

select
    instance_id,
    instance_name,
    engine,
    window_start_dt,
    as_of_dt,
    slo_status,
    uptime_pct as target_pct,
    round(window_uptime_pct, 6) as window_uptime_pct,
    case
        when is_covered then remaining_pct
        when slo_status = 'breach' then round(100 - 100 * downtime_minutes / budget_minutes, 4)
    end as error_budget_remaining_pct,
    cast(coalesce(samples, 0) as bigint) as samples,
    cast(coalesce(down_samples, 0) as bigint) as down_samples,
    round(downtime_minutes, 1) as downtime_minutes,
    round(budget_minutes, 1) as budget_minutes,
    cast(coalesce(observed_hours, 0) as bigint) as observed_hours,
    expected_hours,
    round(coverage_pct, 2) as coverage_pct,
    worst_day_dt,
    round(worst_day_uptime_pct, 6) as worst_day_uptime_pct,
    round(avg_ping_ms, 3) as avg_ping_ms,
    round(worst_day_p95_ping_ms, 3) as worst_day_p95_ping_ms,
    {{ uptime_reason(window_days) }} as reason
from verdicts
