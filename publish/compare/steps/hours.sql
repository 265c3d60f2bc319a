-- Database time in each hour of both periods. It is unknown if the instances that were not sampled then
-- have over a twentieth of the period's time, which would draw a dip that never was.
with

drawn as (
    from sides
    qualify is_compared or not bool_or(is_compared) over ()
),

sampled as (
    select
        side,
        hour_at,
        sum(time_in_hour_ms * 3600 / seconds) as ms_per_hour,
        sum(drawn.ms_per_hour) as usual_ms_per_hour
    from query_hours
    inner join drawn using (side, instance_id)
    where seconds > 0
    group by all
),

every_hour as (
    select side, started_at, unnest(range(started_at, ended_at, interval 1 hour)) as hour_at
    from periods
)

select
    side,
    hour_at,
    date_diff('hour', started_at, hour_at) as hours_in,
    if(usual_ms_per_hour >= 0.95 * whole_ms_per_hour, ms_per_hour, null) as ms_per_hour
from every_hour
left join sampled using (side, hour_at)
left join (select side, sum(ms_per_hour) as whole_ms_per_hour from drawn group by side) using (side)
order by hour_at
