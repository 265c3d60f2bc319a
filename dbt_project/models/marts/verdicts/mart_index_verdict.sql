{% set window_days = 90 %}

with

instances as (
    select * from {{ ref('int_instance_targets') }}
    where is_current
),

days as not materialized (
    select * from {{ ref('fct_index_daily') }}
    where {{ is_in_last_days('dt', window_days) }}
),

-- An index that its instance's newest list leaves out was dropped, or is no longer among the least used.
newest_lists as (
    select
        instance_id,
        max(dt) as dt
    from days
    group by instance_id
),

indexes as (
    select days.*
    from days
    inner join newest_lists using (instance_id, dt)
    where days.is_in_last_batch
),

counted_days as not materialized (
    select * from days
    where counted_samples > 0
),

activity as (
    select
        instance_id,
        table_name,
        index_name,
        count(*) as observation_days,
        max(dt) filter (where has_moved) as last_moved_dt,
        coalesce(sum(delta_scans), 0) as scans,
        min(last_scan_count) != max(first_scan_count) or max(last_scan_count) != min(first_scan_count) as has_changed
    from counted_days
    group by instance_id, table_name, index_name
),

-- The facts count nothing across a gap of days, so a few counters have changed and were never seen to move.
unexplained as (
    select * from activity
    where has_changed and last_moved_dt is null
),

readings as (
    select
        instance_id,
        table_name,
        index_name,
        dt,
        first_scan_count,
        has_failover,
        lag(last_scan_count) over (partition by instance_id, table_name, index_name order by dt) as count_before
    from counted_days
    semi join unexplained using (instance_id, table_name, index_name)
),

-- Any change is use, except to zero: that is a reset. After a fall, the whole count is new.
-- Another node's count shows that it was used, but not how often since.
gap_activity as (
    select
        instance_id,
        table_name,
        index_name,
        max(dt) as last_moved_dt,
        sum(if(has_failover, 0, first_scan_count - if(first_scan_count > count_before, count_before, 0))) as scans
    from readings
    where first_scan_count != count_before and first_scan_count > 0
    group by instance_id, table_name, index_name
),

verdicts as (
    select
        indexes.*,
        instances.instance_name,
        instances.engine,
        instances.as_of_dt,
        instances.index_min_days,
        coalesce(activity.last_moved_dt, gap_activity.last_moved_dt) as last_used_dt,
        {{ capped_bigint('coalesce(gap_activity.scans, activity.scans)') }} as total_scans,
        coalesce(activity.observation_days, 0) as observation_days,
        case
            when last_used_dt is not null then 'in_use'
            when indexes.is_unique then 'constraint_backed'
            when indexes.last_scan_count is null or activity.observation_days < instances.index_min_days
                then 'insufficient_observation'
            else 'candidate_unused'
        end as verdict
    from indexes
    inner join instances using (instance_id)
    left join activity using (instance_id, table_name, index_name)
    left join gap_activity using (instance_id, table_name, index_name)
)

select
    instance_id,
    instance_name,
    engine,
    as_of_dt,
    table_name,
    index_name,
    verdict,
    total_scans,
    last_used_dt,
    last_scan_count,
    observation_days,
    is_unique,
    size_bytes,
    case when verdict = 'candidate_unused' then size_bytes end as reclaimable_bytes,
    {{ index_reason() }} as reason
from verdicts
