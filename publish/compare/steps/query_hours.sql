-- The hours in which an instance's queries were sampled. An hour that is one late sample short is whole.
-- On MongoDB no interval may have counted though every sample came.
select
    side,
    instance_id,
    hour_at,
    listed,
    time_in_hour_ms,
    if(engine = 'MONGODB', 3600, sampled_seconds) as seconds,
    if(engine = 'MONGODB' or sampled_seconds >= 3300, 3600, sampled_seconds) as observed_seconds,
    2 * reaching_back > listed as reaches_back
from query_sums
inner join instances using (instance_id)
where hour_at is not null
