select
    period,
    changed_at,
    latest_id as instance_id,
    instances.instance_name,
    param_name,
    old_value,
    new_value,
    change_kind
from mart_config_change
inner join instances using (instance_id)
inner join stretches on changed_at >= from_at and changed_at < to_at
where not is_noise
order by changed_at desc, change_id
