{% set named_tables = 3 %}

with

instances as (
    select * from {{ ref('int_instance_targets') }}
    where is_current
),

trends as (
    select * from {{ ref('int_capacity_trends') }}
),

latest as (
    select
        instance_id,
        limit_source,
        min(dt) as first_dt,
        max(dt) as measured_dt,
        count(*) as days_observed,
        arg_max(used_bytes, dt) as current_bytes,
        arg_max(limit_bytes, dt) as limit_bytes
    from {{ ref('int_capacity_days') }}
    group by instance_id, limit_source
),

-- A table that was not listed on the first day was new or small, and has grown by all of its size.
table_growth as (
    select
        instance_id,
        sizes.object_name,
        sum(if(sizes.dt = latest.measured_dt, sizes.total_bytes, 0)) as last_bytes,
        last_bytes - sum(if(sizes.dt = latest.first_dt, sizes.total_bytes, 0)) as grown_bytes
    from {{ ref('fct_size_daily') }} as sizes
    inner join latest using (instance_id)
    where {{ is_in_last_days('sizes.dt', 90) }} and sizes.dt in (latest.first_dt, latest.measured_dt)
    group by instance_id, sizes.object_name
),

tables as (
    select
        instance_id,
        {{ capped_bigint('sum(last_bytes)') }} as table_bytes,
        array_to_string(
            list(
                object_name || ' (+' || {{ bytes_text('grown_bytes') }} || ')'
                order by grown_bytes desc, object_name asc
            ) filter (where grown_bytes > 0)[:{{ named_tables }}],
            ', '
        ) as growth_drivers
    from table_growth
    group by instance_id
),

evidence as (
    select
        instances.*,
        latest.measured_dt,
        latest.current_bytes,
        trends.* exclude (instance_id),
        tables.table_bytes,
        tables.growth_drivers,
        coalesce(latest.limit_source, if(instances.capacity is null, 'none', 'target')) as limit_source,
        coalesce(latest.limit_bytes, cast(instances.capacity as bigint)) as limit_bytes,
        latest.limit_bytes - latest.current_bytes as headroom_bytes,
        instances.as_of_dt - latest.measured_dt as days_since_measured,
        coalesce(latest.days_observed, 0) as days_observed,
        coalesce(latest.days_observed, 0) < instances.capacity_min_days as learning
    from instances
    left join latest using (instance_id)
    left join trends using (instance_id)
    left join tables using (instance_id)
),

{% set paces = {
    'days_to_threshold': 'slope_bytes_per_day',
    'days_to_threshold_earliest': 'greatest(slope_high_bytes_per_day, recent_slope_bytes_per_day)',
    'days_to_threshold_latest': 'slope_low_bytes_per_day',
    'days_at_recent_pace': 'recent_slope_bytes_per_day',
} %}

-- Growth has gone on since the last measurement.
forecasts as (
    select
        {% for days, pace in paces.items() %}
            case
                when headroom_bytes <= 0 then 0
                when not learning and limit_bytes is not null and {{ pace }} > 0
                    then greatest(round(headroom_bytes / {{ pace }} - days_since_measured, 1), 0)
            end as {{ days }},
        {% endfor %}
        *
    from evidence
),

verdicts as (
    select
        *,
        case
            when headroom_bytes <= 0 then 'exceeded'
            when learning then 'learning'
            when slope_bytes_per_day <= 0 then 'stable_or_shrinking'
            when limit_bytes is null then 'growth_only'
            when days_to_threshold <= 30 then 'd30'
            when days_to_threshold <= 90 then 'd90'
            else 'ok'
        end as risk_flag,
        coalesce(
            days_at_recent_pace <= 30 and 2 * days_at_recent_pace < coalesce(days_to_threshold, 'infinity'), false
        ) as is_accelerating
    from forecasts
)

select
    instance_id,
    instance_name,
    engine,
    as_of_dt,
    risk_flag,
    limit_source,
    measured_dt,
    days_observed,
    learning,
    current_bytes,
    limit_bytes,
    headroom_bytes,
    round(100 * (current_bytes / limit_bytes), 1) as used_pct,
    table_bytes,
    slope_bytes_per_day,
    slope_low_bytes_per_day,
    slope_high_bytes_per_day,
    recent_slope_bytes_per_day,
    days_to_threshold,
    days_to_threshold_earliest,
    days_to_threshold_latest,
    case when days_to_threshold <= 3650 then as_of_dt + cast(ceil(days_to_threshold) as integer) end as threshold_dt,
    is_accelerating,
    growth_drivers,
    {{ capacity_reason() }} as reason
from verdicts
