{#- The kinds plan_regression, instance_slowdown and query_regression. A slowdown is listed as one of them only. -#}
{% macro slowdown_findings() -%}
    with

    -- Once an instance's queries have stopped arriving, nothing says that one is still slow.
    silent as (
        select instance_id from {{ ref('mart_collection') }}
        where table_name = 'query_snapshot' and as_of_dt - last_sent_dt > 3
    ),

    instances as (
        select * from {{ ref('int_instance_targets') }}
        anti join silent using (instance_id)
    ),

    queries as (
        select * from {{ query_texts() }}
    ),

    slowdowns as materialized (
        select * from {{ ref('mart_query_shift') }}
        where is_slower and is_in_force
    ),

    levels as (
        select
            instance_id,
            query_id,
            max(current_avg_ms) as slowest_avg_ms
        from slowdowns
        group by instance_id, query_id
    ),

    -- An old flip stays listed while the step that it began does.
    plans as (
        select
            instance_id,
            query_id,
            'plan_regression' as kind,
            'mart_plan_regression' as source_table,
            verdict as status,
            reason,
            {{ plan_regression_finding_words() }},
            flip_dt as since_dt,
            (after_avg_ms - before_avg_ms) * after_calls / 3 as weight,
            if(({{ is_minor_slowdown('after_avg_ms', 'flip_dt') }}) and not {{ is_slower_since_flip() }}, 30.9, 22)
                as tier,
            'slowdown' as topic,
            coalesce(levels.slowest_avg_ms, after_avg_ms) as measure
        from {{ ref('mart_plan_regression') }} as flips
        inner join instances using (instance_id)
        left join levels using (instance_id, query_id)
        where
            is_in_force
            and weight >= 1000 * instances.query_min_extra_seconds
            and ({{ is_in_last_days('flip_dt', 30) }} or exists (
                select 1 from slowdowns
                where
                    slowdowns.instance_id = flips.instance_id
                    and slowdowns.query_id = flips.query_id
                    and abs(date_diff('hour', slowdowns.onset_at, flips.flipped_at)) <= 24
            ))
    ),

    -- A query that a plan already explains is one thing to look at, not two.
    unexplained as (
        select
            *,
            -- The cost up to the level at which a later slowdown began, since that one is listed too.
            lead(before_avg_ms) over (partition by instance_id, query_id order by onset_at) as next_avg_ms,
            extra_ms_per_day * if(
                next_avg_ms < current_avg_ms and before_avg_ms < current_avg_ms,
                greatest(next_avg_ms - before_avg_ms, 0) / (current_avg_ms - before_avg_ms),
                1
            ) as own_ms_per_day
        from slowdowns
        anti join plans using (instance_id, query_id)
    ),

    crowds as (
        select
            instance_id,
            instance_onset_at,
            count(distinct query_id) as query_count,
            median(latency_ratio) as usual_ratio,
            median(current_avg_ms / nullif(before_avg_ms, 0)) as current_ratio,
            first(shape order by onset_at != instance_onset_at, shape) as shape,
            first(suspects order by onset_at != instance_onset_at, extra_ms_per_day desc, query_id asc, onset_at asc)
                as suspects,
            list({{ worst_query_text() }} order by extra_ms_per_day desc, query_id asc, onset_at asc)[:3] as worst,
            sum(own_ms_per_day order by query_id, onset_at) as daily_ms
        from unexplained
        left join queries using (instance_id, query_id)
        where instance_onset_at is not null
        group by instance_id, instance_onset_at
        -- Once most have recovered, the few that have not are listed by themselves.
        having query_count >= 3
    ),

    slower_instances as (
        select
            instance_id,
            'instance_slowdown' as kind,
            'mart_query_shift' as source_table,
            crowds.query_count || ' queries since ' || cast(instance_onset_at as date) as subject,
            'slower' as status,
            {{ instance_slowdown_reason() }} as reason,
            {{ instance_slowdown_finding_words() }},
            cast(instance_onset_at as date) as since_dt,
            21.5 as tier,
            crowds.daily_ms as weight,
            crowds.current_ratio as measure
        from crowds
        inner join instances using (instance_id)
        where weight >= 1000 * instances.query_min_extra_seconds
    ),

    -- Of several slowdowns of one query, the largest speaks for it.
    slower_queries as (
        select
            instance_id,
            query_id,
            'query_regression' as kind,
            'mart_query_shift' as source_table,
            'slower' as status,
            reason,
            {{ query_regression_finding_words() }},
            cast(onset_at as date) as since_dt,
            extra_ms_per_day as weight,
            if({{ is_minor_slowdown('current_avg_ms', 'since_dt') }}, 30.9, 23) as tier,
            'slowdown' as topic,
            current_avg_ms as measure
        from unexplained
        anti join crowds using (instance_id, instance_onset_at)
        inner join instances using (instance_id)
        where weight >= 1000 * instances.query_min_extra_seconds
        qualify row_number() over (
            partition by instance_id, query_id order by after_avg_ms - before_avg_ms desc, onset_at desc
        ) = 1
    )

    select * from slower_instances
    union all by name
    select * from plans
    union all by name
    select * from slower_queries
{%- endmacro %}


{#- Over a whole fleet, noise and busy weeks make some small slowdowns. They cost little, or pass within the week. -#}
{% macro is_minor_slowdown(slow_ms, since_dt) -%}
    {{ slow_ms }} < 1.8 * before_avg_ms and weight < 30 * 1000 * instances.query_min_extra_seconds
    or {{ slow_ms }} < 1.5 * before_avg_ms and instances.as_of_dt - {{ since_dt }} < 7
{%- endmacro %}


{#- A flip's finding stands for the query's later slowdowns too, so it must not make light of them. -#}
{% macro is_slower_since_flip() -%}
    coalesce(levels.slowest_avg_ms >= 1.5 * after_avg_ms, false)
{%- endmacro %}


{% macro plan_regression_finding_words() -%}
    concat(
        {{ duration_text('before_avg_ms') }} || ' to ' || {{ duration_text('after_avg_ms') }},
        if({{ is_slower_since_flip() }}, ', now ' || {{ duration_text('levels.slowest_avg_ms') }}, null)
    ) as evidence,
    'Compare the two plans, then refresh statistics or restore the earlier plan.' as action
{%- endmacro %}


{% macro instance_slowdown_finding_words() -%}
    concat(
        {{ number_text('crowds.usual_ratio') }} || '× slower, ',
        {{ duration_text('crowds.daily_ms') }} || ' more a day'
    ) as evidence,
    'Look at the instance before any one query: its disk, memory, waits and settings since then.' as action
{%- endmacro %}


{% macro query_regression_finding_words() -%}
    {{ duration_text('before_avg_ms') }} || ' to ' || {{ duration_text('current_avg_ms') }} as evidence,
    if(
        shape = 'step',
        'Check its suspects in mart_query_shift, its plan, and what was released at the onset.',
        'Check whether it reads more as its tables grow, and whether an index or a purge would stop that.'
    ) as action
{%- endmacro %}


{% macro instance_slowdown_reason() -%}
    concat(
        crowds.query_count, ' queries slowed down together ',
        if(
            crowds.shape = 'step',
            'at ' || {{ hour_text('instance_onset_at') }},
            'from about ' || cast(instance_onset_at as date)
        ),
        ', typically ' || {{ number_text('crowds.usual_ratio') }} || '×',
        ', which costs ', {{ duration_text('crowds.daily_ms') }}, ' a day; the worst are ',
        array_to_string(crowds.worst, ', '),
        '; suspects (a correlation, not proof of cause): ' || nullif(crowds.suspects, ''),
        '.'
    )
{%- endmacro %}


{% macro worst_query_text() -%}
    concat(
        '"' || queries.title || '" ',
        '(id ', query_id, ', ', {{ duration_text('before_avg_ms') }}, ' to ', {{ duration_text('current_avg_ms') }}, ')'
    )
{%- endmacro %}
