{#-
The counter rule: activity per key and hour, from cumulative counters. See docs/counters.md.

samples        a relation with instance_id, captured_at, is_usable, the keys and the counters (BIGINT)
keys           the columns that name what is counted: a query id, a wait event or an index
counters       the first one counts events
list_order     which of a key's series the source's top-N list keeps first
window_engine  an engine whose values are totals over a sliding window, not counters
run_hours      SQL for 1 or 24. It changes no row: 1 is faster if an hour has dozens of batches, and else far slower

Returns instance_id, the keys, dt, hour, observed_seconds, is_lower_bound, has_restart, has_failover, is_window,
and for each counter delta_<counter> and window_<counter> (the values themselves, summed over a window engine's
samples).
-#}

{% macro counter_rule(samples, keys, counters, list_order, window_engine=none, run_hours=24) %}
{%- set key_list = keys | join(', ') -%}
{%- set events = counters[0] -%}

with

{{ counter_interval_steps(samples, keys, counters, list_order, run_hours) }},

batches as materialized (
    {{ counter_breaks(counters) }}
),

closing_batches as materialized (
    select
        batches.instance_id,
        batches.captured_at,
        cast(batches.captured_at as date) as dt,
        cast(hour(batches.captured_at) as integer) as hour,
        cast(cast(batches.captured_at as date) - 1 as timestamp) as earliest_start,
        {% if window_engine -%}
        (batches.instance_id, cast(batches.captured_at as date)) in (
            select (instance_id, dt) from {{ ref('stg_coverage') }} where engine = '{{ window_engine }}'
        )
        {%- else -%} false {%- endif %} as is_window,
        batches.any_fell or batches.broke_by is not null as is_eventful,
        breaks.broke_by,
        breaks.broke_after,
        breaks.is_failover as was_failover
    from batches
    asof left join (select * from batches where broke_by is not null) as breaks
        on batches.instance_id = breaks.instance_id and batches.captured_at >= breaks.broke_by
    where {{ is_build_day('cast(batches.captured_at as date)') }}
),

closing_spans as materialized (
    select
        instance_id,
        {{ run_number('captured_at') }} as run_number,
        min(hour) = max(hour) and not bool_or(is_window or is_eventful) as is_calm
    from closing_batches
    group by all
),

-- Within one hour that has no fall and no break, the intervals after a run's first add up to one.
closing_runs as (
    select
        * replace (
            {%- for column in ['captured_at'] + counters %}
            [{{ column }}[1], {{ column }}[-1]] as {{ column }}{{ ',' if not loop.last }}
            {%- endfor %}
        )
    from lone_runs
    inner join closing_spans using (instance_id, run_number)
    where is_calm and len(captured_at) > 2
    union all
    select *
    from lone_runs
    inner join closing_spans using (instance_id, run_number)
    where not (is_calm and len(captured_at) > 2)
),

judged as (
    select
        *,
        coalesce(opened_at >= earliest_start, false) as has_start,
        coalesce(
            not is_window and broke_after >= earliest_start and (opened_at is null or opened_at < broke_by), false
        ) as spans_break,
        spans_break and not was_failover as is_restart,
        spans_break and was_failover as is_failover,
        has_start and not is_failover and not case when is_window then rise_{{ events }} < 0 else fell end as is_known,
        -- A count that reads as before, or up to 1% more, survived the reset: it did not climb back there.
        case
            when not is_restart then false
            when not is_known then true
            else rise_{{ events }} > ({{ events }} - rise_{{ events }}) // 100
        end as counts_in_full,
        case
            when counts_in_full then greatest(opened_at, broke_after)
            when is_known then opened_at
        end as observed_from
    from ({{ intervals_of('closing_runs', counters) }})
    inner join closing_batches using (instance_id, captured_at)
),

hours as (
    select
        key_number,
        dt,
        hour,
        is_window,
        cast(coalesce(sum(epoch_us(captured_at) // 1000000 - epoch_us(observed_from) // 1000000), 0) as bigint)
            as observed_seconds,
        bool_or(is_window or is_restart or not is_known or is_uneven) as is_lower_bound,
        bool_or(is_restart and captured_at = broke_by) as has_restart,
        bool_or(is_failover) as has_failover
        {%- for counter in counters %},
        sum(
            case
                when counts_in_full then {{ counter }}
                when not is_known then 0
                {%- if window_engine and not loop.first %}
                -- The new events' share of the window: its own rise also holds what was overwritten.
                when is_window
                    then coalesce(try_cast({{ counter }} * (rise_{{ events }} / nullif({{ events }}, 0)) as bigint), 0)
                {%- endif %}
                else rise_{{ counter }}
            end
        ) as delta_{{ counter }},
        sum(case when is_window then {{ counter }} end) as window_{{ counter }}
        {%- endfor %}
    from judged
    -- A first sighting brings a lifetime's total and says nothing about this hour.
    where has_start or is_restart or is_window
    group by key_number, dt, hour, is_window
)

select instance_id, {{ key_list }}, hours.* exclude (key_number)
from hours
inner join numbered_keys using (key_number)
{% endmacro %}
