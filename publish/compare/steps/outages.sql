-- An outage that reaches into several stretches is listed once, under the latest period that it touches.
select
    period,
    started_at,
    ended_at,
    latest_id as instance_id,
    instances.instance_name,
    duration_minutes,
    is_planned,
    if(is_planned, 'planned', 'unplanned') as kind,
    outcome
from fct_outage
inner join instances using (instance_id)
inner join stretches on started_at < to_at and ended_at > from_at
qualify row_number() over (partition by instance_id, started_at order by period = 'between', from_at desc) = 1
order by started_at desc, instance_name
