{#-
The counter rule's steps that pair each sample of a key with the one before it.

In a run (see counter_runs.sql) that is the list's previous entry. A key with several series or an unusable
sample is summed and sorted row by row. Few are.

Gives the steps numbered_keys, lone_runs (see `intervals_of`) and shared_intervals.
-#}
{% macro counter_interval_steps(samples, keys, counters, list_order, run_hours) %}
{%- set key_list = keys | join(', ') -%}
{%- set counter_list = counters | join(', ') -%}
{%- set columns = ['captured_at'] + counters -%}

{{ counter_run_steps(samples, keys, counters, run_hours) }},

run_ends as materialized (
    select
        instance_id,
        {{ key_list }},
        run_number,
        {%- for column in columns %}
        {{ column }}[-1] as {{ column }},
        {%- endfor %}
        is_one_series and unusable_at is null as is_lone
    from runs
),

-- The heavy steps carry a number in place of the long keys.
numbered_keys as materialized (
    select
        instance_id,
        {{ key_list }},
        cast(row_number() over () as integer) as key_number,
        bool_and(run_ends.is_lone) as is_lone
    from run_ends
    group by instance_id, {{ key_list }}
),

run_starts as materialized (
    select
        instance_id,
        {{ key_list }},
        run_number,
        key_number
        {%- for column in columns %},
        lag({{ column }}) over (partition by key_number order by run_number) as {{ column }}_before
        {%- endfor %}
    from run_ends
    inner join numbered_keys using (instance_id, {{ key_list }})
    where numbered_keys.is_lone
),

lone_runs as not materialized (
    select run_starts.*, {{ columns | join(', ') }}
    from runs
    inner join run_starts using (instance_id, {{ key_list }}, run_number)
),

shared_series as materialized (
    select
        key_number,
        instance_id,
        list_contains(unusable_at, unnest(runs.captured_at)) is true as is_spoiled
        {%- for column in columns %},
        unnest({{ column }}) as {{ column }}
        {%- endfor %}
    from runs
    inner join numbered_keys using (instance_id, {{ key_list }})
    where not is_lone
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
    having not bool_or(is_spoiled) and {{ sums_fit(counters) }}
),

shared_pairs as materialized (
    select
        *,
        lag(captured_at) over in_time as opened_at,
        {%- for counter in counters %}
        {{ counter }} - lag({{ counter }}) over in_time as rise_{{ counter }},
        {%- endfor %}
        lag(members) over in_time as members_before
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

shared_intervals as materialized (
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
)
{% endmacro %}


{#- One row per interval: of these runs, and of the keys that have several series. -#}
{% macro intervals_of(runs, counters) -%}
    select *, least(rise_{{ counters | join(', rise_') }}) < 0 as fell
    from (
        select
            key_number,
            instance_id,
            captured_at,
            {{ counters | join(', ') }},
            captured_at_before as opened_at,
            {%- for counter in counters %}
            {{ counter }} - {{ counter }}_before as rise_{{ counter }},
            {%- endfor %}
            false as is_uneven
        from (
            select
                key_number,
                instance_id
                {%- for column in ['captured_at'] + counters %},
                unnest({{ column }}) as {{ column }},
                unnest(list_prepend({{ column }}_before, {{ column }}[:-2])) as {{ column }}_before
                {%- endfor %}
            from {{ runs }}
        )
        union all
        select * from shared_intervals
    )
{%- endmacro %}
