{#-
The counter rule's first steps. They give `runs`: one row per key and hour or day, with a list for each column
of its samples, in the order of time. Nearly all are read in that order, so only the others are sorted.

Of the day before the build, an instance's last batch is enough if it lists every key that follows: each first
interval then starts there, after any earlier break. Otherwise all of that day is read.
-#}
{% macro counter_run_steps(samples, keys, counters, run_hours) %}
{%- set key_list = keys | join(', ') -%}
{%- set run_key = 'instance_id, ' ~ key_list ~ ', run_number' -%}
{%- set columns = ['instance_id', key_list, 'captured_at', 'is_usable'] + counters -%}

run_length as materialized (
    select {{ run_hours }} * 3600000000 as microseconds
),

later_runs as materialized (
    {{ runs_of(samples ~ ' where captured_at >= ' ~ build_start(), keys, counters) }}
),

last_batches as materialized (
    select {{ columns | join(', ') }}
    from {{ samples }}
    where captured_at < {{ build_start() }} and captured_at >= {{ build_start(minutes_before=15) }}
    qualify captured_at = max(captured_at) over (partition by instance_id)
),

read_whole as materialized (
    select distinct instance_id
    from later_runs
    anti join (
        select instance_id, {{ key_list }}
        from last_batches
        group by instance_id, {{ key_list }}
        having bool_and(is_usable) and {{ sums_fit(counters) }}
    ) using (instance_id, {{ key_list }})
),

earlier_samples as (
    select * from last_batches
    anti join read_whole using (instance_id)
    union all
    select {{ columns | join(', ') }}
    from {{ samples }}
    semi join read_whole using (instance_id)
    where captured_at < {{ build_start() }}
),

earlier_runs as materialized (
    {{ runs_of('earlier_samples', keys, counters) }}
),

as_read as not materialized (
    select * from earlier_runs
    union all
    select * from later_runs
),

unordered as materialized (
    select distinct {{ run_key }}
    from (select {{ run_key }}, unnest(captured_at) as this_at, unnest(captured_at[2:]) as next_at from as_read)
    where next_at <= this_at
),

sorted_runs as materialized (
    select
        {{ run_key }},
        unusable_at,
        {%- for column in ['captured_at'] + counters %}
        list_select({{ column }}, places) as {{ column }},
        {%- endfor %}
        list_unique(captured_at) = len(captured_at) as is_one_series
    from (select *, list_grade_up(captured_at) as places from as_read inner join unordered using ({{ run_key }}))
),

runs as not materialized (
    select *, true as is_one_series from as_read
    anti join unordered using ({{ run_key }})
    union all
    select * from sorted_runs
)
{%- endmacro %}


{% macro runs_of(samples, keys, counters) -%}
    select
        instance_id,
        {{ keys | join(', ') }},
        {{ run_number('captured_at') }} as run_number,
        list(captured_at) filter (where is_usable is not true) as unusable_at,
        list(captured_at) as captured_at
        {%- for counter in counters %},
        list({{ counter }}) as {{ counter }}
        {%- endfor %}
    from {{ samples }}
    group by all
{%- endmacro %}


{% macro sums_fit(counters) -%}
    {% for counter in counters %}sum({{ counter }}) <= {{ max_bigint() }}{{ ' and ' if not loop.last }}{% endfor %}
{%- endmacro %}


{#- Counted from the year 1, which takes a third of the time of `date_trunc`. -#}
{% macro run_number(moment) -%}
    ((epoch_us({{ moment }}) + 62135596800000000) // (select microseconds from run_length))
{%- endmacro %}
