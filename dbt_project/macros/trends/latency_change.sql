{#- What latency_change needs of some days of fct_query_daily. Floats are summed in order, so that the same
    days always give the same bits. -#}
{% macro latency_sums() -%}
    {{ capped_bigint('sum(delta_calls)') }} as calls,
    cast(sum(latency_calls) as double) as weight,
    cast(sum(latency_time_ms) as double) as weighted_ms,
    sum(latency_calls * avg_latency_ms * avg_latency_ms order by dt) as weighted_squares,
    count(avg_latency_ms) as days
{%- endmacro %}


{#-
Judges each query's latency in one period against an earlier one.

periods        a relation with instance_id, query_id, period_start, is_recent and the columns of latency_sums,
               one row for each side
recent, prior  SQL for the two periods' names in the reason
-#}
{% macro latency_change(periods, recent, prior) %}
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

judged as (
    select
        *,
        case
            when latency_increase_ms <= 0 then 'no_rise'
            -- MongoDB counts whole milliseconds, so a query can have taken none.
            when not coalesce(rise_pct >= query_regression_pct, latency_increase_ms >= 1) then 'small_rise'
            when noise_ms is null then 'noise_unknown'
            when latency_increase_ms <= query_noise_factor * noise_ms then 'within_noise'
            else 'regression'
        end as finding
    from compared
)

select
    *,
    finding = 'regression' as is_regression,
    concat(
        'Mean latency went from ', {{ duration_text('prior_avg_latency_ms') }}, ' in ', {{ prior }},
        ' to ', {{ duration_text('recent_avg_latency_ms') }}, ' in ', {{ recent }},
        format(' ({:+.1f}%)', increase_pct + 0),
        case finding
            when 'regression' then format(
                ', which cost {} more over {:,} calls.', {{ duration_text('extra_time_ms') }}, recent_calls
            )
            when 'within_noise' then format(
                ', but it varies by {} from day to day anyway.', {{ duration_text('noise_ms') }}
            )
            when 'noise_unknown' then ', but the earlier days are too few to tell that from noise.'
            when 'small_rise' then ', too little to count as a regression.'
            else ', so it is no slower.'
        end
    ) as reason
from judged
{% endmacro %}


{#- Three digits, in the unit a person would choose. -#}
{% macro duration_text(ms) -%}
    case
        when {{ ms }} < 999.5 then format('{:.3g} ms', {{ ms }})
        when {{ ms }} < 120e3 then format('{:.3g} s', {{ ms }} / 1e3)
        when {{ ms }} < 7200e3 then format('{:.3g} min', {{ ms }} / 60e3)
        when {{ ms }} < 360e6 then format('{:.3g} h', {{ ms }} / 3600e3)
        else format('{:,} h', cast({{ ms }} / 3600e3 as hugeint))
    end
{%- endmacro %}
