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

-- The facts count nothing across a gap of days. A counter that reads differently after one was still used,
-- unless it reads zero: that is a reset.
counted_days as (
    select
        instance_id,
        table_name,
        index_name,
        dt,
        delta_scans,
        has_moved,
        first_scan_count,
        lag(last_scan_count) over in_time as count_before,
        dt - lag(dt) over in_time > 1 as follows_gap,
        first_scan_count != count_before and first_scan_count > 0 as has_moved_overnight
    from days
    inner join instances using (instance_id)
    where counted_samples > 0 and dt >= instances.own_since_dt
    window in_time as (partition by instance_id, table_name, index_name order by dt)
),

activity as (
    select
        instance_id,
        table_name,
        index_name,
        count(*) as observation_days,
        max(dt) filter (where has_moved or has_moved_overnight) as last_used_dt,
        coalesce(sum(delta_scans), 0) + coalesce(
            sum(first_scan_count - if(first_scan_count > count_before, count_before, 0))
            filter (where follows_gap and has_moved_overnight), 0
        ) as scans
    from counted_days
    group by instance_id, table_name, index_name
),

verdicts as (
    select
        indexes.*,
        instances.instance_name,
        instances.engine,
        instances.as_of_dt,
        instances.index_min_days,
        activity.last_used_dt,
        {{ capped_bigint('activity.scans') }} as total_scans,
        coalesce(activity.observation_days, 0) as observation_days,
        case
            when activity.last_used_dt is not null then 'in_use'
            when indexes.is_unique then 'constraint_backed'
            when indexes.last_scan_count is null or activity.observation_days < instances.index_min_days
                then 'insufficient_observation'
            else 'candidate_unused'
        end as verdict
    from indexes
    inner join instances using (instance_id)
    left join activity using (instance_id, table_name, index_name)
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
    case
        when verdict = 'in_use'
            then
                'Its counter last moved on ' || last_used_dt
                || if(total_scans > 0, ', with ' || {{ count_text('total_scans', 'scan') }} || ' counted in ', ', in ')
                || {{ count_text('observation_days', 'observed day') }}
        when verdict = 'constraint_backed' then 'No scan was seen, but it enforces uniqueness and must stay'
        when last_scan_count is null then 'The engine gave no scan count for it, so its use is unknown'
        when verdict = 'insufficient_observation'
            then
                'No scan in ' || {{ count_text('observation_days', 'observed day') }} || ', but a verdict needs '
                || {{ number_text('index_min_days') }}
        else concat(
            'No scan in ' || {{ count_text('observation_days', 'observed day') }},
            ', and dropping it would free ' || {{ bytes_text('size_bytes') }},
            '; first check that no foreign key needs it and no replica reads it',
            if(engine = 'MONGODB', ', and that it is not unique or a TTL index, which MongoDB''s rows do not show', '')
        )
    end || '.' as reason
from verdicts
