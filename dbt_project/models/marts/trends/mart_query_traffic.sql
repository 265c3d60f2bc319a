{% set window_days = 90 %}
{% set new_for_days = 30 %}
{% set min_days_before = 7 %}

with

instances as (
    select * from {{ ref('int_instance_targets') }}
    where is_current
),

lines as (
    select * from {{ ref('int_query_lines') }}
),

recent_days as not materialized (
    select * from {{ across_registrations(ref('int_query_days'), where=is_in_last_days('dt', window_days)) }}
),

-- Few queries are new, or have days that far apart.
candidates as (
    select
        instance_id,
        lines.line_id
    from recent_days
    inner join lines using (instance_id, query_id)
    inner join instances using (instance_id)
    where lines.last_at > lines.instance_last_at - interval 3 day
    group by instance_id, lines.line_id, instances.query_surge_ratio
    having
        bool_or(lines.first_at >= instances.as_of_dt - {{ new_for_days }})
        or max(recent_days.usual_calls) >= instances.query_surge_ratio * min(recent_days.usual_calls)
),

-- Two ids of a query meet on a few days at most, and two floats add up the same in either order.
all_days as (
    select
        instance_id,
        line_id,
        recent_days.dt,
        min(recent_days.first_at) as first_at,
        max(recent_days.last_at) as last_at,
        any_value(lines.instance_last_at - lines.last_at) as silence,
        sum(recent_days.usual_calls) as usual_calls,
        sum(recent_days.calls) as calls,
        sum(recent_days.time_ms) as time_ms
    from recent_days
    inner join lines using (instance_id, query_id)
    semi join candidates using (instance_id, line_id)
    group by instance_id, line_id, recent_days.dt
),

pauses as (
    select
        *,
        first_at - lag(last_at) over (partition by instance_id, line_id order by dt) as pause
    from all_days
),

-- A query that is silent for half a day more than its longest pause has stopped, and is no load now.
days as materialized (
    select * from pauses
    qualify silence <= max(pause) over (partition by instance_id, line_id) + interval 12 hour
),

instance_days as (
    select
        instance_id,
        dt,
        cast(sum(delta_total_time_ms) as double) as time_ms
    from {{ across_registrations(ref('fct_query_daily'), where=is_in_last_days('dt', new_for_days)) }}
    group by instance_id, dt
),

-- The day of the first call is only part of one, and a job that ran once is no load.
newcomers as (
    select
        instance_id,
        line_id,
        'new_query' as kind,
        cast(lines.first_at as date) as since_dt,
        min(lines.first_at) as first_at,
        max(lines.last_at) as last_at,
        median(days.calls) as calls_per_day,
        median(days.time_ms) as extra_ms_per_day,
        100 * median(days.time_ms / nullif(instance_days.time_ms, 0)) as share_pct
    from days
    inner join lines using (instance_id, line_id)
    inner join instances using (instance_id)
    inner join instance_days using (instance_id, dt)
    where
        lines.query_id = line_id
        and lines.text_first_at = lines.first_at
        -- What another node has been running comes with a failover, not with a release.
        and lines.cluster_first_at >= lines.first_at - interval 3 day
        and lines.first_at >= instances.as_of_dt - {{ new_for_days - 1 }}
        and lines.first_at >= lines.instance_first_at + interval {{ min_days_before }} day
        and days.dt > lines.first_at
    group by instance_id, line_id, since_dt, instances.query_new_share_pct
    having share_pct >= instances.query_new_share_pct
),

-- An edit gives a query a new text. It adds no work if one that stopped as it began was about as slow and as busy.
edits as (
    select
        instance_id,
        newcomers.line_id
    from newcomers
    inner join lines as stopped using (instance_id)
    inner join recent_days using (instance_id, query_id)
    where
        stopped.last_at between newcomers.first_at - interval 1 day and newcomers.first_at + interval 3 day
        and stopped.last_at <= newcomers.last_at - interval 12 hour
        and recent_days.dt between newcomers.since_dt - 14 and newcomers.since_dt - 1
    group by instance_id, newcomers.line_id, stopped.line_id, newcomers.calls_per_day, newcomers.extra_ms_per_day
    having
        count(*) >= 5
        and newcomers.calls_per_day <= 3 * max(recent_days.calls)
        and newcomers.extra_ms_per_day / newcomers.calls_per_day
        <= 1.5 * quantile_cont(recent_days.time_ms / recent_days.calls, 0.75)
),

new_queries as (
    select * exclude (first_at, last_at)
    from newcomers
    anti join edits using (instance_id, line_id)
),

-- A surge is the run of days, up to now, with over a third of the target ratio times the earliest calls.
bars as (
    select
        instance_id,
        line_id,
        list_median(arg_min(days.usual_calls, days.dt, 7)) * greatest(instances.query_surge_ratio / 3, 1.2) as bar
    from days
    inner join instances using (instance_id)
    group by instance_id, line_id, instances.query_surge_ratio
    having arg_max(days.usual_calls, days.dt) > bar
),

sides as (
    select
        days.*,
        bars.bar,
        days.dt > max(days.dt) filter (where days.usual_calls <= bars.bar) over (partition by instance_id, line_id)
            as is_surge
    from days
    inner join bars using (instance_id, line_id)
),

surges as (
    select
        instance_id,
        line_id,
        'call_surge' as kind,
        min(dt) filter (where is_surge) as since_dt,
        median(usual_calls) filter (where not is_surge) as usual_before,
        median(calls) filter (where not is_surge) as before_calls_per_day,
        median(calls) filter (where is_surge) as calls_per_day,
        (calls_per_day - before_calls_per_day) * median(time_ms / calls) filter (where is_surge) as extra_ms_per_day
    from sides
    inner join instances using (instance_id)
    group by instance_id, line_id, instances.query_surge_ratio
    having
        count(*) filter (where is_surge) >= 2
        and count(*) filter (where not is_surge) >= {{ min_days_before }}
        and median(usual_calls) filter (where is_surge) >= instances.query_surge_ratio * usual_before
        -- Where busy days have come and gone before, as at a month's end, these must be busier or outlast them.
        and (
            median(usual_calls) filter (where is_surge) >= 3 * max(usual_calls) filter (where not is_surge)
            or count(*) filter (where is_surge) > 1 + count(*) filter (where not is_surge and usual_calls > bar)
        )
),

-- Calls that the cluster's other nodes have lost have only moved, as after a failover.
losses as (
    select
        surges.instance_id,
        surges.line_id,
        median(recent_days.calls) filter (where recent_days.dt < surges.since_dt) as had_calls,
        had_calls - coalesce(median(recent_days.calls) filter (where recent_days.dt > surges.since_dt), 0)
            as lost_calls
    from surges
    inner join instances as own on surges.instance_id = own.instance_id
    inner join instances as peers on own.cluster_key = peers.cluster_key and own.instance_id != peers.instance_id
    inner join recent_days on peers.instance_id = recent_days.instance_id and surges.line_id = recent_days.query_id
    group by surges.instance_id, surges.line_id, peers.instance_id, surges.calls_per_day
    -- A smaller loss is a quiet week.
    having lost_calls >= least(had_calls / 2, surges.calls_per_day / 4)
),

-- It is still a surge if the node has that many times its own calls and the moved ones.
moves as (
    select
        instance_id,
        line_id
    from surges
    inner join losses using (instance_id, line_id)
    inner join instances using (instance_id)
    group by instance_id, line_id, surges.calls_per_day, surges.before_calls_per_day, instances.query_surge_ratio
    having
        surges.calls_per_day < instances.query_surge_ratio * (surges.before_calls_per_day + sum(losses.lost_calls))
),

changes as (
    select * from new_queries
    union all by name
    select
        * exclude (usual_before),
        calls_per_day / before_calls_per_day as calls_ratio
    from surges
    anti join new_queries using (instance_id, line_id)
    anti join moves using (instance_id, line_id)
)

select
    instance_id,
    instances.instance_name,
    instances.engine,
    line_id as query_id,
    kind,
    since_dt,
    before_calls_per_day,
    calls_per_day,
    round(calls_ratio, 2) as calls_ratio,
    round(share_pct, 1) as share_pct,
    round(extra_ms_per_day, 1) as extra_ms_per_day,
    instances.as_of_dt,
    {{ query_traffic_reason() }} as reason
from changes
inner join instances using (instance_id)
