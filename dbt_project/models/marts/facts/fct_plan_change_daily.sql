select
    instance_id,
    flip_dt as dt,
    count(*) as plan_changes,
    count(distinct query_id) as queries_flipped
from {{ ref('int_plan_flips') }}
group by instance_id, flip_dt
