{#- The part of episode_endings for slowdowns, new queries and surges. -#}
{% macro query_endings() -%}
    with

    lines as (
        select * from {{ ref('int_query_lines') }}
    ),

    of_queries as (
        select
            episodes.*,
            lines.line_id,
            lines.instance_last_at,
            if(list_contains(episodes.collected_tables, 'query_snapshot'), 'still_so', 'silent') as in_force_ending
        from episodes
        left join lines using (instance_id, query_id)
        where episodes.source_table in ('mart_query_shift', 'mart_plan_regression', 'mart_query_traffic')
    ),

    -- A query is running if it ran lately, or if its day always ends that early, as a nightly job's does.
    last_days as (
        select
            instance_id,
            lines.line_id,
            arg_max(days.calls, days.last_at) as calls,
            arg_max(days.time_ms, days.last_at) as time_ms,
            max(days.last_at, 2) as last_ats,
            last_ats[1] > max(lines.instance_last_at) - if(
                last_ats[1] >= last_ats[2] + interval 22 hour, interval 24 hour, interval 12 hour
            ) as is_running
        from {{ across_registrations(ref('int_query_days'), where=is_in_last_days('dt', 7)) }} as days
        inner join lines using (instance_id, query_id)
        semi join of_queries using (instance_id, line_id)
        group by instance_id, lines.line_id
    ),

    -- The slowdowns that the finding was about: the query's own, or those that the instance's queries shared.
    slowdowns as (
        select
            finding_id,
            first_seen_dt,
            count(*) as total,
            count(*) filter (where shifts.ended_at is null) as in_force,
            count(*) filter (where shifts.is_query_gone) as gone
        from of_queries
        inner join {{ ref('int_query_shifts') }} as shifts using (instance_id)
        where
            shifts.direction = 1
            and coalesce(shifts.ended_at >= of_queries.since_dt, true)
            and if(
                of_queries.kind = 'instance_slowdown',
                abs(cast(shifts.instance_onset_at as date) - of_queries.since_dt) <= if(shifts.shape = 'step', 3, 21),
                shifts.line_id = of_queries.line_id
            )
        group by finding_id, first_seen_dt
    )

    select
        finding_id,
        first_seen_dt,
        case
            when of_queries.kind = 'instance_slowdown' then case
                when 2 * (slowdowns.in_force + slowdowns.gone) < slowdowns.total then 'recovered'
                when slowdowns.gone > slowdowns.in_force then 'query_gone'
                when slowdowns.in_force > 0 then in_force_ending
            end
            when of_queries.kind in ('new_query', 'call_surge') then case
                when not list_contains(collected_tables, 'query_snapshot') then 'silent'
                when last_days.is_running is not true then 'query_gone'
                -- The windows of mart_query_traffic. A surge needs a week before it in its 90 days.
                when of_queries.since_dt <= of_queries.as_of_dt - if(of_queries.kind = 'new_query', 30, 82)
                    then 'aged_out'
                when (of_queries.instance_id, of_queries.line_id) in (
                    select (instance_id, query_id) from {{ ref('mart_query_traffic') }}
                ) then 'still_so'
                when if(of_queries.kind = 'new_query', last_days.time_ms, last_days.calls) <= 0.75 * of_queries.measure
                    then 'recovered'
            end
            when slowdowns.in_force > 0 then in_force_ending
            when slowdowns.gone > 0 then 'query_gone'
            when slowdowns.total > 0 then 'recovered'
            -- A plan's regression need not have been a shift, and a shift that was brief is taken back.
            when not list_contains(collected_tables, 'query_snapshot') then 'silent'
            when last_days.line_id is null then 'query_gone'
            when (of_queries.instance_id, of_queries.query_id) in (
                select (instance_id, query_id) from {{ ref('mart_plan_regression') }} where is_in_force
            ) then 'aged_out'
            when last_days.time_ms / last_days.calls <= 0.8 * of_queries.measure then 'recovered'
        end as ending
    from of_queries
    left join slowdowns using (finding_id, first_seen_dt)
    left join last_days using (instance_id, line_id)
{%- endmacro %}
