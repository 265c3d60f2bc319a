{% set window_days = baseline_days() | int %}
{#- No server makes this many calls in an hour, and the exact sums of squares below must fit. #}
{% set impossible_calls = 10 ** 12 %}
{% set rate = 'delta_calls * 3600 * 1000 // observed_seconds' %}
{% set built = built_weekdays(ref('stg_build_days'), ref('stg_published_days')) %}

{{ config(materialized='incremental', incremental_strategy='replace_weekdays') }}

with

newest as (
    select max(dt) as dt from {{ ref('stg_published_days') }}
),

last_week as (
    select newest.dt - cast(days_back.range as integer) as last_dt
    from newest
    cross join range(7) as days_back
),

-- A new day enters the window as the same weekday leaves it, so the other six keep their rows.
weekdays as materialized (
    select last_dt
    from last_week
    {% if is_incremental() %}
        where
            last_dt not in (select distinct kept.last_dt from {{ this }} as kept)
            or dayofweek(last_dt) in ({{ built }})
    {% endif %}
),

days as materialized (
    select last_dt - cast(days_back.range as integer) as dt
    from weekdays
    cross join range(0, {{ window_days }}, 7) as days_back
),

-- DBTower pools these with its own minutes that had calls, so an idle hour would drag the mean down.
-- Rates are in thousandths of a call: whole numbers add up the same in any order.
-- Each weekday is summed by itself, since a large fleet's seven do not fit in memory together.
buckets as (
    {% for dow in range(7) %}
        select
            instance_id,
            query_id,
            cast(dayofweek(min(dt)) as smallint) as dow,
            cast(hour as smallint) as hour,
            count(*) as observations,
            sum({{ rate }}) as total,
            sum(cast({{ rate }} as hugeint) * ({{ rate }})) as squares
        from {{ under_first_registration(
            ref('fct_query_hourly'), where='dt in (select days.dt from days where dayofweek(days.dt) = %d)' % dow
        ) }}
        where delta_calls between 1 and {{ impossible_calls }} and observed_seconds between 50 * 60 and 70 * 60
        group by instance_id, query_id, hour
        {% if not loop.last %}union all{% endif %}
    {% endfor %}
)

select
    newest.dt - cast((dayofweek(newest.dt) + 7 - dow) % 7 as integer) as last_dt,
    instance_id,
    query_id,
    dow,
    hour,
    round(total / observations / 1000, 3) as mean_delta_calls,
    round(sqrt((observations * squares - total * total) / (observations * (observations - 1))) / 1000, 3)
        as stddev_delta_calls,
    observations
from buckets
cross join newest
where observations > 1
