select
    period,
    hour_at,
    latest_id as instance_id,
    instance_name,
    if(bool_or(is_failover), 'failover', 'restart or reset') as kind
from fct_restart
inner join instances using (instance_id)
inner join stretches on hour_at >= from_at and hour_at < to_at
group by all
order by hour_at desc, instance_name
