select
    instance_id,
    query_id,
    plan_hash,
    arg_max(plan_shape, (captured_at, sighting_id)) as plan_shape,
    min(captured_at) as first_captured_at,
    max(captured_at) as last_captured_at
from {{ ref('int_plan_sightings') }}
group by instance_id, query_id, plan_hash
