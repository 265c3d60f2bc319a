-- One row: the database time of the instances that were observed in both periods, and the parts of its change.
with sums as (
    select
        sum(before_ms_per_hour) as before_ms_per_hour,
        sum(after_ms_per_hour) as after_ms_per_hour,
        sum(change_ms_per_hour) as change_ms_per_hour,
        sum(calls_ms_per_hour) as calls_ms_per_hour,
        sum(latency_ms_per_hour) as latency_ms_per_hour,
        sum(new_ms_per_hour) as new_ms_per_hour,
        sum(vanished_ms_per_hour) as vanished_ms_per_hour,
        sum(list_ms_per_hour) as list_ms_per_hour
    from queries
    where status != 'not compared'
)

select
    instances_compared,
    coalesce(columns('_per_hour$'), if(instances_compared > 0, 0, null)),
    100 * change_ms_per_hour / nullif(before_ms_per_hour, 0) as change_pct
from sums
cross join (select count(distinct instance_id) as instances_compared from sides where is_compared)
