{#-
The counter rule's first steps. They give `runs`: one row per key and hour, with a list for each column of its
samples. The lists of a run are in one order, which is the order of reading and may be any.

Of the day before the build, an instance's last batch is enough if it lists every key that follows: each first
interval then starts there, after any earlier break. Otherwise all of that day is read.
-#}
{% macro counter_run_steps(samples, keys, counters) %}
{%- set key_list = keys | join(', ') -%}
{%- set columns = ['instance_id', key_list, 'captured_at', 'is_usable'] + counters -%}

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

runs as not materialized (
    select * from earlier_runs
    union all
    select * from later_runs
)
{%- endmacro %}


{% macro runs_of(samples, keys, counters) -%}
    select
        instance_id,
        {{ keys | join(', ') }},
        {{ hour_number('captured_at') }} as hour_number,
        list(captured_at) as captured_at,
        list(captured_at) filter (where is_usable is not true) as unusable_at
        {%- for counter in counters %},
        list({{ counter }}) as {{ counter }}
        {%- endfor %}
    from {{ samples }}
    group by all
{%- endmacro %}


{% macro sums_fit(counters) -%}
    {% for counter in counters %}sum({{ counter }}) <= {{ max_bigint() }}{{ ' and ' if not loop.last }}{% endfor %}
{%- endmacro %}


{#- Hours since the year 1, at a third of the cost of `date_trunc`. -#}
{% macro hour_number(moment) -%}
    ((epoch_us({{ moment }}) + 62135596800000000) // 3600000000)
{%- endmacro %}
