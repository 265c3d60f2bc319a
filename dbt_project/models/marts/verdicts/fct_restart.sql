select
    instance_id,
    dt,
    happened_at as hour_at,
    bool_or(kind = 'failover') as is_failover
from {{ ref('int_instance_events') }}
where kind in ('restart', 'failover')
group by instance_id, dt, happened_at
