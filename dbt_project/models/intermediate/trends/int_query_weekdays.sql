{% set window_days = baseline_days() | int %}
{#- No server makes this many calls in an hour, and the exact sums of squares below must fit. #}
{% set impossible_calls = 10 ** 12 %}
{% set built = built_weekdays(ref('stg_build_days'), ref('stg_published_days')) %}

{{ config(materialized='incremental', incremental_strategy='replace_weekdays') }}

with

-- A new day enters the window as the same weekday leaves it, so the other six keep their rows.
weekdays as materialized (
    select newest.dt - cast(days_back.range as integer) as last_dt
    from (select max(dt) as dt from {{ ref('stg_published_days') }}) as newest
    cross join range(7) as days_back
    {% if is_incremental() %}
        where
            last_dt not in (select distinct kept.last_dt from {{ this }} as kept)
            or dayofweek(last_dt) in ({{ built }})
    {% endif %}
),

days as (
    select last_dt - cast(days_back.range as integer) as dt
    from weekdays
    cross join range(0, {{ window_days }}, 7) as days_back
),

-- DBTower pools these with its own minutes that had calls, so an idle hour would drag the mean down.
-- In thousandths of a call: whole numbers add up the same in any order.
rates as (
    select
        instance_id,
        query_id,
        cast(dayofweek(dt) as smallint) as dow,
        cast(hour as smallint) as hour,
        delta_calls * 3600 * 1000 // observed_seconds as rate
    from {{ under_first_registration(ref('fct_query_hourly'), where='dt in (select days.dt from days)') }}
    where delta_calls between 1 and {{ impossible_calls }} and observed_seconds between 50 * 60 and 70 * 60
),

buckets as (
    select
        instance_id,
        query_id,
        dow,
        hour,
        count(*) as observations,
        sum(rate) as total,
        sum(cast(rate as hugeint) * rate) as squares
    from rates
    group by instance_id, query_id, dow, hour
    having observations > 1
)

select
    weekdays.last_dt,
    instance_id,
    query_id,
    dow,
    hour,
    round(total / observations / 1000, 3) as mean_delta_calls,
    round(sqrt((observations * squares - total * total) / (observations * (observations - 1))) / 1000, 3)
        as stddev_delta_calls,
    observations
from buckets
inner join weekdays on buckets.dow = dayofweek(weekdays.last_dt)
