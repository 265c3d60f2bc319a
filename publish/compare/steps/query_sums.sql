-- One pass over the hours gives both the sums by query (hour_at is NULL) and by hour (query_id is NULL).
select
    side,
    latest_id as instance_id,
    query_id,
    hour_at,
    count(*) as listed,
    sum(share_inside * delta_calls) as calls,
    sum(share_inside * delta_total_time_ms) as time_ms,
    sum(share_inside * latency_calls) as latency_calls,
    sum(share_inside * latency_time_ms) as latency_time_ms,
    sum(share_inside * observed_seconds) as seconds,
    least(max(observed_seconds), 3600) as sampled_seconds,
    sum(cast(delta_total_time_ms as double) * 3600 / greatest(observed_seconds, 3600)) as time_in_hour_ms,
    count_if(share_inside < 1) as reaching_back,
    bool_or(is_lower_bound) as is_lower_bound
from $hours(fct_query_hourly)
group by grouping sets ((side, latest_id, query_id), (side, latest_id, hour_at))
