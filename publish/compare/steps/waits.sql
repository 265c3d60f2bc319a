-- Each wait as the mean number of sessions in it, which all five engines can give. Idle waits are left out.
with

events as (
    select
        instance_id,
        event_name,
        category,
        any_value(event_label) as event_label,
        any_value(category_label) as category_label,
        bool_or(is_gauge) as is_gauge,
        bool_or(is_lower_bound) as is_lower_bound
    from wait_sums
    where event_name is not null and not is_idle
    group by all
    having sum(session_seconds) > 0
),

rates as (
    select
        events.*,
        side,
        instance_name,
        engine,
        wait_seconds is not null as is_observed,
        -- A counter that is off a full list is unknown. Anything else that is not listed did not happen.
        case
            when wait_seconds is null then null
            when is_wait_list_cut and not events.is_gauge then session_seconds / nullif(seconds, 0)
            else coalesce(session_seconds, 0) / greatest(wait_seconds, seconds)
        end as avg_sessions,
        1000 * session_seconds / nullif(wait_count, 0) as avg_wait_ms
    from events
    inner join sides using (instance_id)
    left join wait_sums using (side, instance_id, event_name, category)
),

pairs as (
    select
        instance_id,
        instance_name,
        engine,
        event_name,
        category,
        event_label,
        category_label,
        is_gauge,
        is_lower_bound,
        bool_and(is_observed) as is_compared,
        max(avg_sessions) filter (where side = 'before') as before_avg_sessions,
        max(avg_sessions) filter (where side = 'after') as after_avg_sessions,
        max(avg_wait_ms) filter (where side = 'before') as before_avg_wait_ms,
        max(avg_wait_ms) filter (where side = 'after') as after_avg_wait_ms
    from rates
    group by all
)

select
    row_number() over (
        order by is_compared desc, abs(coalesce(after_avg_sessions, 0) - coalesce(before_avg_sessions, 0)) desc,
        instance_id, event_name, category
    ) as rank,
    *,
    after_avg_sessions - before_avg_sessions as change_sessions,
    if(is_gauge, null, 3600e3 * before_avg_sessions) as before_ms_per_hour,
    if(is_gauge, null, 3600e3 * after_avg_sessions) as after_ms_per_hour
from pairs
order by rank
