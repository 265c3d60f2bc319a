{#- What latency_change needs of some days of fct_query_daily. -#}
{% macro latency_sums() -%}
    {{ capped_bigint('sum(delta_calls)') }} as calls,
    cast(sum(latency_calls) as double) as weight,
    cast(sum(latency_time_ms) as double) as weighted_ms,
    {{ stable_sum('latency_calls * avg_latency_ms * avg_latency_ms') }} as weighted_squares,
    count(distinct dt) filter (where avg_latency_ms is not null) as days
{%- endmacro %}


{#-
Judges each query's latency in one period against an earlier one.

periods        a relation with instance_id, query_id, period_start, is_recent and the columns of latency_sums,
               one row for each side
recent, prior  SQL for the two periods' names in the reason
since, until   SQL for the start of the earlier period and the end of the recent one
-#}
{% macro latency_change(periods, recent, prior, since, until) %}
{%- set min_noise_days = 3 -%}

with

means as (
    select
        *,
        weighted_ms / weight as mean_ms,
        sqrt(greatest(weighted_squares / weight - mean_ms * mean_ms, 0)) as deviation_ms
    from {{ periods }}
    where weight > 0
),

compared as (
    select
        instances.*,
        recent.query_id,
        recent.period_start,
        recent.calls as recent_calls,
        earlier.calls as prior_calls,
        recent.days as recent_days,
        earlier.days as prior_days,
        round(recent.mean_ms, 6) as recent_avg_latency_ms,
        round(earlier.mean_ms, 6) as prior_avg_latency_ms,
        round(recent.mean_ms - earlier.mean_ms, 6) as latency_increase_ms,
        round(100 * (recent.mean_ms / nullif(earlier.mean_ms, 0) - 1), 6) as rise_pct,
        round(rise_pct, 1) as increase_pct,
        case when earlier.days >= {{ min_noise_days }} then round(earlier.deviation_ms, 6) end as noise_ms,
        round((recent.mean_ms - earlier.mean_ms) * recent.calls, 1) as extra_time_ms
    from means as recent
    inner join means as earlier using (instance_id, query_id, period_start)
    inner join {{ ref('int_instance_targets') }} as instances using (instance_id)
    where recent.is_recent and not earlier.is_recent and least(recent.calls, earlier.calls) >= instances.query_min_calls
),

-- A slowdown that lasted into the recent period is no noise, however much it widens the earlier days' spread.
slowdowns as (
    select
        instance_id,
        query_id,
        period_start,
        max(shifts.onset_at) as shift_at,
        arg_max(shifts.shape, shifts.onset_at) as shift_shape,
        arg_max(shifts.latency_ratio, shifts.onset_at) as shift_ratio,
        first(shifts.ended_at order by shifts.onset_at desc) as shift_ended_at
    from compared
    inner join {{ ref('mart_query_shift') }} as shifts using (instance_id, query_id)
    where
        shifts.is_slower
        and shifts.onset_at < {{ until }}
        and (shifts.onset_at >= {{ since }} or shifts.shape = 'creep')
        and coalesce(shifts.ended_at > period_start, true)
    group by instance_id, query_id, period_start
),

judged as (
    select
        *,
        case
            when latency_increase_ms <= 0 then 'no_rise'
            -- MongoDB counts whole milliseconds, so a query can have taken none.
            when not coalesce(rise_pct >= query_regression_pct, latency_increase_ms >= 1) then 'small_rise'
            when shift_at is not null then 'regression'
            when noise_ms is null then 'noise_unknown'
            when latency_increase_ms <= query_noise_factor * noise_ms then 'within_noise'
            else 'regression'
        end as verdict
    from compared
    left join slowdowns using (instance_id, query_id, period_start)
)

select
    *,
    verdict = 'regression' as is_regression,
    {{ latency_change_reason(recent, prior) }} as reason
from judged
{% endmacro %}
