select
    period,
    flipped_at,
    latest_id as instance_id,
    instances.instance_name,
    query_id,
    coalesce(queries.title, query_id) as title,
    verdict,
    prev_plan_hash,
    new_plan_hash,
    prev_plan_shape,
    new_plan_shape,
    concat(coalesce(prev_plan_shape, prev_plan_hash), ' → ', coalesce(new_plan_shape, new_plan_hash)) as plans
from mart_plan_regression
inner join instances using (instance_id)
inner join stretches on flipped_at >= from_at and flipped_at < to_at
left join queries using (instance_id, query_id)
order by flipped_at desc, flip_id
