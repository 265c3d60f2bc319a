-- Each query's change in database time per observed hour, in five parts that add up to it.
with

rates as (
    select
        side,
        instance_id,
        query_id,
        calls,
        query_sums.time_ms,
        is_lower_bound,
        latency_time_ms / nullif(latency_calls, 0) as avg_ms,
        latency_calls > 0 or query_sums.time_ms > 0 as ran,
        seconds > 0 or engine = 'MONGODB' as is_counted,
        greatest(query_seconds, seconds) / 3600 as hours,
        -- While it was off a full list, it may have run as usual.
        if(is_query_list_cut and engine != 'MONGODB' and seconds < 0.9 * query_seconds, seconds / 3600, hours)
            as listed_hours
    from query_sums
    inner join sides using (side, instance_id)
    where query_id is not null
),

pairs as (
    select
        instance_id,
        query_id,
        earlier.instance_name,
        earlier.engine,
        earlier.is_compared,
        earlier.usual_ms_per_hour,
        later.ms_per_hour as instance_ms_per_hour,
        earlier.query_seconds is not null and coalesce(b.is_counted, not earlier.is_query_list_cut) as is_before_known,
        later.query_seconds is not null and coalesce(a.is_counted, not later.is_query_list_cut) as is_after_known,
        coalesce(b.ran, false) as ran_before,
        coalesce(a.ran, false) as ran_after,
        if(is_before_known, coalesce(b.calls, 0), null) as before_calls,
        if(is_after_known, coalesce(a.calls, 0), null) as after_calls,
        if(is_before_known, coalesce(b.time_ms, 0), null) as before_time_ms,
        if(is_after_known, coalesce(a.time_ms, 0), null) as after_time_ms,
        before_calls / coalesce(b.hours, 1) as before_calls_per_hour,
        after_calls / coalesce(a.hours, 1) as after_calls_per_hour,
        before_time_ms / coalesce(b.hours, 1) as before_ms_per_hour,
        after_time_ms / coalesce(a.hours, 1) as after_ms_per_hour,
        b.avg_ms as before_avg_ms,
        a.avg_ms as after_avg_ms,
        coalesce(b.is_lower_bound or a.is_lower_bound, false) as is_lower_bound,
        least(b.listed_hours / b.hours, a.listed_hours / a.hours) as listed_share,
        listed_share * (a.time_ms / a.listed_hours - b.time_ms / b.listed_hours) as listed_change,
        -- The change in calls, at the earlier latency. The rest is the change in latency, on the later calls.
        case
            when b.calls > 0
                then listed_share * (a.calls / a.listed_hours - b.calls / b.listed_hours) * b.time_ms / b.calls
            when a.calls > 0 then listed_change
            else 0
        end as calls_change
    from (from rates where side = 'before') as b
    full join (from rates where side = 'after') as a using (instance_id, query_id)
    inner join (from sides where side = 'before') as earlier using (instance_id)
    inner join (from sides where side = 'after') as later using (instance_id)
    where b.ran or a.ran
),

texts as (
    select
        latest_id as instance_id,
        query_id,
        arg_max(title, instance_id) as title,
        min(first_seen_dt) as first_seen_dt
    from dim_query
    inner join instances using (instance_id)
    group by all
),

sorted as (
    select
        *,
        if(is_compared, coalesce(after_ms_per_hour, 0) - coalesce(before_ms_per_hour, 0), null) as change,
        case
            when not is_compared then 'not compared'
            when not is_after_known then 'left the list'
            -- The list is by total time. A query that has always been this heavy would have been on it.
            when
                not is_before_known
                and not coalesce(
                    engine != 'MONGODB'
                    and first_seen_dt >= (select cast(started_at as date) from periods where side = 'before')
                    and after_ms_per_hour > greatest(2 * usual_ms_per_hour, 0.01 * instance_ms_per_hour),
                    false
                )
                then 'entered the list'
            when not ran_before then 'new'
            when not ran_after then 'vanished'
            else 'both'
        end as presence
    from pairs
    left join texts using (instance_id, query_id)
),

parts as (
    select
        *,
        if(is_compared, 0.0, null) as nothing,
        if(presence = 'both', calls_change, nothing) as calls_part,
        if(presence = 'both', listed_change - calls_change, nothing) as latency_part,
        if(presence = 'new', change, nothing) as new_part,
        if(presence = 'vanished', change, nothing) as vanished_part,
        case
            when presence = 'both' then change - listed_change
            when presence like '% the list' then change
            else nothing
        end as list_part,
        after_avg_ms / nullif(before_avg_ms, 0) as latency_ratio
    from sorted
)

select
    row_number() over (
        order by abs(change) desc nulls last, abs(after_avg_ms - before_avg_ms) desc nulls last,
        greatest(before_ms_per_hour, after_ms_per_hour) desc, instance_id, query_id
    ) as rank,
    instance_id,
    instance_name,
    engine,
    query_id,
    coalesce(title, query_id) as title,
    case
        when presence != 'both' then presence
        when greatest(abs(calls_part), abs(latency_part), abs(list_part)) <= 0.05 * before_ms_per_hour
            then case when latency_ratio > 1.05 then 'slower' when latency_ratio < 0.95 then 'faster' else 'steady' end
        when abs(list_part) > greatest(abs(calls_part), abs(latency_part))
            then if(list_part > 0, 'entered the list', 'left the list')
        when abs(latency_part) >= abs(calls_part) then if(latency_part > 0, 'slower', 'faster')
        else if(calls_part > 0, 'more calls', 'fewer calls')
    end as status,
    change as change_ms_per_hour,
    -- Where rises and falls all but cancel, a share of what is left means nothing.
    case
        when abs(sum(change) over ()) > greatest(1e-3, 0.1 * sum(abs(change)) over ())
            then 100 * change / sum(change) over ()
    end as share_pct,
    calls_part as calls_ms_per_hour,
    latency_part as latency_ms_per_hour,
    new_part as new_ms_per_hour,
    vanished_part as vanished_ms_per_hour,
    list_part as list_ms_per_hour,
    before_ms_per_hour,
    after_ms_per_hour,
    before_calls_per_hour,
    after_calls_per_hour,
    before_avg_ms,
    after_avg_ms,
    latency_ratio,
    cast(before_calls as hugeint) as before_calls,
    cast(after_calls as hugeint) as after_calls,
    before_time_ms,
    after_time_ms,
    is_lower_bound,
    first_seen_dt
from parts
order by rank
