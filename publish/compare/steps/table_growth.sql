-- Sizes are daily. A period's size is that of its last UTC day, and its growth starts on the day before its first.
with

sizes as (
    select
        side,
        latest_id as instance_id,
        object_name,
        max(dt) as dt,
        max(captured_at) as last_at,
        arg_max(total_bytes, captured_at) as bytes,
        (bytes - cast(arg_min(total_bytes, captured_at) as double))
        / nullif(epoch(last_at - min(captured_at)) / 86400, 0) as bytes_per_day
    from $days(fct_size_daily, 1)
    group by side, latest_id, object_name
    -- One that has left the list has no size, and the day before is no part of the period.
    qualify last_at = max(last_at) over (partition by side, latest_id)
),

own_days as (
    from sizes
    semi join periods on sizes.side = periods.side and dt >= cast(started_at as date)
)

select
    instance_id,
    instance_name,
    object_name,
    b.bytes as before_bytes,
    a.bytes as after_bytes,
    a.bytes - b.bytes as change_bytes,
    b.bytes_per_day as before_bytes_per_day,
    a.bytes_per_day as after_bytes_per_day
from (from own_days where side = 'before') as b
full join (from own_days where side = 'after') as a using (instance_id, object_name)
inner join instances using (instance_id)
where change_bytes is distinct from 0 or before_bytes_per_day != 0 or after_bytes_per_day != 0
order by
    least(count(a.bytes) over (partition by instance_id), count(b.bytes) over (partition by instance_id)) = 0,
    abs(coalesce(change_bytes, a.bytes, b.bytes)) desc, instance_name, object_name
