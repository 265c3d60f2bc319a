{#-
The counter rule: activity per key and hour, from cumulative counters. See docs/counters.md.

samples        a relation with instance_id, captured_at, is_usable, the keys and the counters (BIGINT)
keys           the columns that name what is counted: a query id, a wait event or an index
counters       the first one counts events
list_order     which of a key's series the source's top-N list keeps first
window_engine  an engine whose values are totals over a sliding window, not counters

Returns instance_id, the keys, dt, hour, observed_seconds, is_lower_bound, has_restart, has_failover, is_window,
and for each counter delta_<counter> and window_<counter> (the values themselves, summed over a window engine's
samples).
-#}

{% macro counter_rule(samples, keys, counters, list_order, window_engine=none) %}
{%- set key_list = keys | join(', ') -%}
{%- set counter_list = counters | join(', ') -%}
{%- set rise_list = 'rise_' ~ counters | join(', rise_') -%}
{%- set events = counters[0] -%}

with

-- The heavy steps carry a number in place of the long keys. Summing series costs as much as the sort,
-- so it skips the keys that never have two rows in one minute, which are nearly all.
numbered_keys as materialized (
    select
        instance_id,
        {{ key_list }},
        cast(row_number() over () as integer) as key_number,
        bool_and(rows_in_hour = bit_count(minutes_in_hour)) as is_one_series
    from (
        select
            instance_id,
            {{ key_list }},
            count(*) as rows_in_hour,
            bit_or(cast(1 as bigint) << minute(captured_at)) as minutes_in_hour
        from {{ samples }}
        group by instance_id, {{ key_list }}, date_trunc('hour', captured_at)
    )
    group by instance_id, {{ key_list }}
),

lone_intervals as (
    select
        key_number,
        instance_id,
        captured_at,
        {{ counter_list }},
        {{ since_previous_sample(counters) }},
        false as is_uneven
    from {{ samples }}
    inner join numbered_keys using (instance_id, {{ key_list }})
    where is_one_series and is_usable
    window in_time as (partition by key_number order by captured_at)
),

shared_series as materialized (
    select key_number, instance_id, captured_at, is_usable, {{ counter_list }}
    from {{ samples }}
    inner join numbered_keys using (instance_id, {{ key_list }})
    where not is_one_series
),

-- One unusable series spoils the sum, so the key is absent from that batch.
shared_sums as (
    select
        key_number,
        instance_id,
        captured_at,
        cast(count(*) as integer) as members
        {%- for counter in counters %},
        try_cast(sum({{ counter }}) as bigint) as {{ counter }}
        {%- endfor %}
    from shared_series
    group by key_number, instance_id, captured_at
    having
        bool_and(is_usable)
        {%- for counter in counters %}
        and sum({{ counter }}) <= {{ max_bigint() }}
        {%- endfor %}
),

shared_pairs as materialized (
    select *, {{ since_previous_sample(counters) }}, lag(members) over in_time as members_before
    from shared_sums
    window in_time as (partition by key_number order by captured_at)
),

-- Where a series entered or left, compare only as many series as both batches hold.
uneven_ends as (
    select
        key_number,
        captured_at,
        least(members, members_before) as members_in_both,
        unnest([opened_at, captured_at]) as end_at,
        unnest([-1, 1]) as direction
    from shared_pairs
    where members != members_before
),

series_in_both as (
    select uneven_ends.*, {{ counter_list }}
    from shared_series as series
    inner join uneven_ends
        on series.key_number = uneven_ends.key_number and series.captured_at = uneven_ends.end_at
    qualify
        row_number() over (
            partition by uneven_ends.key_number, uneven_ends.captured_at, direction
            order by {{ list_order }}
        ) <= members_in_both
),

uneven as (
    select
        key_number,
        captured_at
        {%- for counter in counters %},
        cast(sum(direction * {{ counter }}) as bigint) as rise_{{ counter }}
        {%- endfor %}
    from series_in_both
    group by key_number, captured_at
),

shared_intervals as (
    select
        key_number,
        instance_id,
        captured_at,
        {{ counter_list }},
        opened_at,
        {%- for counter in counters %}
        coalesce(uneven.rise_{{ counter }}, shared_pairs.rise_{{ counter }}) as rise_{{ counter }},
        {%- endfor %}
        uneven.key_number is not null as is_uneven
    from shared_pairs
    left join uneven using (key_number, captured_at)
),

intervals as materialized (
    select *, least({{ rise_list }}) < 0 as fell
    from (select * from lone_intervals union all select * from shared_intervals)
),

batches as materialized (
    {{ counter_breaks('intervals', events) }}
),

closing_batches as (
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
        breaks.broke_by,
        breaks.broke_after,
        breaks.is_failover as was_failover
    from batches
    asof left join (select * from batches where broke_by is not null) as breaks
        on batches.instance_id = breaks.instance_id and batches.captured_at >= breaks.broke_by
    where {{ is_build_day('cast(batches.captured_at as date)') }}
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
    from intervals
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


{% macro since_previous_sample(counters) -%}
    lag(captured_at) over in_time as opened_at
    {%- for counter in counters %},
    {{ counter }} - lag({{ counter }}) over in_time as rise_{{ counter }}
    {%- endfor %}
{%- endmacro %}
