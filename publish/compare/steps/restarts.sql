-- The counters tell the hour, and cannot tell a restart from a reset of the statistics.
with breaks as (
    select instance_id, hour_at, has_failover
    from query_hours
    where has_restart or has_failover
    union all
    select latest_id, dt + to_hours(hour), has_failover
    from $between(fct_query_hourly)
    where has_restart or has_failover
)

select
    period,
    hour_at,
    instance_id,
    instance_name,
    if(bool_or(has_failover), 'failover', 'restart or reset') as kind
from breaks
inner join instances using (instance_id)
inner join stretches on hour_at >= from_at and hour_at < to_at
group by all
order by hour_at desc, instance_name
