select
    dt,
    id as sighting_id,
    instance_id,
    captured_at,
    query_id,
    plan_hash,
    plan_shape,
    {{ row_status('query_id is not null and plan_hash is not null') }} as row_status
from {{ source('archive', 'plan_snapshot') }}
