{% set burst_factor = 3 %}
{% set recent_days = 14 %}

with

days as (
    select
        instance_id,
        dt,
        cast(used_bytes as double) as used_bytes,
        max(dt) over (partition by instance_id) - dt < {{ recent_days }} as is_recent
    from {{ ref('int_capacity_days') }}
),

steps as (
    select
        *,
        abs(used_bytes - lag(used_bytes) over in_time) / (dt - lag(dt) over in_time) as step_bytes
    from days
    window in_time as (partition by instance_id order by dt)
),

-- One import or purge in mid-window lies between half of all pairs of days, enough to sway their median.
bursts as (
    select
        instance_id,
        arg_max(dt, step_bytes) as burst_dt
    from steps
    group by instance_id
    having max(step_bytes) > {{ burst_factor }} * max(step_bytes, 2)[2]
),

-- Theil-Sen: the slope between every two days, here those on the same side of a burst. At most 4,005 each.
pairs as (
    select
        instance_id,
        earlier.is_recent,
        (later.used_bytes - earlier.used_bytes) / (later.dt - earlier.dt) as slope
    from days as earlier
    inner join days as later using (instance_id)
    left join bursts using (instance_id)
    where
        earlier.dt < later.dt
        and (earlier.dt < bursts.burst_dt) is not distinct from (later.dt < bursts.burst_dt)
)

select
    instance_id,
    round(median(slope)) + 0 as slope_bytes_per_day,
    round(quantile_cont(slope, 0.25)) + 0 as slope_low_bytes_per_day,
    round(quantile_cont(slope, 0.75)) + 0 as slope_high_bytes_per_day,
    -- The lower quartile is a pace that was kept up: no single step can raise it.
    round(quantile_cont(slope, 0.25) filter (where is_recent)) + 0 as recent_slope_bytes_per_day
from pairs
group by instance_id
