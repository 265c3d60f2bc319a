{% set listed_queries = 25 %}
{% set listed_from_pct = 1 %}

with

instances as (
    select * from {{ ref('int_instance_targets') }}
),

months as (
    select * from {{ across_registrations(ref('int_query_monthly')) }}
),

quarters as (
    select
        instance_id,
        query_id,
        cast(date_trunc('quarter', month) as date) as quarter_start,
        {{ capped_bigint('sum(calls)') }} as calls,
        {{ stable_sum('weight') }} as weight,
        {{ stable_sum('weighted_ms') }} as weighted_ms,
        {{ stable_sum('weighted_squares') }} as weighted_squares,
        cast(sum(days) as bigint) as days
    from months
    inner join instances using (instance_id)
    group by instance_id, query_id, quarter_start
),

-- Each quarter is the recent side of its own comparison and the prior side of the next one's.
periods as (
    select
        *,
        unnest([quarter_start, cast(quarter_start + interval 3 month as date)]) as period_start,
        unnest([true, false]) as is_recent
    from quarters
),

changes as (
    {{ latency_change(
        'periods',
        recent=quarter_name('period_start'),
        prior=quarter_name('period_start - 1'),
        since='period_start - interval 3 month',
        until='period_start + interval 3 month'
    ) }}
),

worst as (
    select
        *,
        row_number() over (
            partition by period_start, instance_id order by is_regression desc, extra_time_ms desc, query_id asc
        ) as rank_in_instance
    from changes
    where coalesce(rise_pct >= {{ listed_from_pct }}, latency_increase_ms > 0)
    qualify rank_in_instance <= {{ listed_queries }}
)

select
    period_start as quarter_start,
    {{ quarter_name('period_start') }} as quarter,
    as_of_dt + 1 < period_start + interval 3 month as is_partial_quarter,
    instance_id,
    instance_name,
    engine,
    query_id,
    recent_calls,
    prior_calls,
    recent_days,
    prior_days,
    recent_avg_latency_ms,
    prior_avg_latency_ms,
    latency_increase_ms,
    increase_pct,
    noise_ms,
    extra_time_ms,
    is_regression,
    row_number() over (
        partition by period_start order by is_regression desc, extra_time_ms desc, instance_id asc, query_id asc
    ) as rank_in_fleet,
    rank_in_instance,
    reason
from worst
