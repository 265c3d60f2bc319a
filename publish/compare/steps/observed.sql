-- One row per period: how much of it was observed, on average over the instances.
select
    side,
    started_at,
    ended_at,
    date_diff('hour', started_at, ended_at) as hours,
    coalesce(sum(observed_seconds) / count(instance_id) / 3600, 0) as observed_hours,
    100 * observed_hours / hours as observed_pct,
    coalesce(100 * sum(sampled_wait_seconds) / sum(period_seconds), 0) as waits_observed_pct,
    coalesce(100 * sum(probed_seconds) / sum(period_seconds), 0) as uptime_observed_pct,
    100 * (1 - sum(down_seconds) / sum(probed_seconds)) as uptime_pct,
    -- The sections of which no instance sent anything.
    list_reduce(list(unseen), lambda so_far, next: list_intersect(so_far, next)).list_sort() as not_observed
from periods
left join sides using (side)
group by side, started_at, ended_at
order by started_at
