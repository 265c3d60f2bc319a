-- By event (hour_at is NULL) and by hour (event_name is NULL). Time waited and sessions seen both become
-- seconds of one session.
select
    side,
    latest_id as instance_id,
    event_name,
    category,
    hour_at,
    any_value(event_label) as event_label,
    any_value(category_label) as category_label,
    bool_or(is_gauge) as is_gauge,
    bool_or(is_idle) as is_idle,
    count(*) as listed,
    sum(if(is_gauge, avg_sessions * observed_seconds, share_inside * delta_ms / 1000)) as session_seconds,
    sum(share_inside * delta_count) as wait_count,
    sum(share_inside * observed_seconds) as seconds,
    least(max(observed_seconds), 3600) as sampled_seconds,
    bool_or(is_lower_bound) as is_lower_bound
from $hours(fct_wait_event_hourly)
group by grouping sets ((side, latest_id, event_name, category), (side, latest_id, hour_at))
