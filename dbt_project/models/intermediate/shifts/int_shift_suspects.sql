{{ config(materialized='ephemeral') }}

{% set listed = 6 %}
{% set listed_of_a_kind = 3 %}
{% set listed_marks = 2 %}

with

shifts as (
    select
        shifts.*,
        lower(queries.query_text) as query_text
    from {{ ref('int_query_shifts') }} as shifts
    left join {{ query_texts() }} as queries using (instance_id, query_id)
),

events as (
    select * from {{ across_registrations(ref('int_instance_events')) }}
),

-- Each suspect has a `place` by its kind, lowest first. `hours_before` is its distance from the onset.
flips as (
    select
        shifts.shift_number,
        1 as place,
        {{ hours_before('flips.flipped_at', 'shifts') }} as hours_before,
        {{ flip_suspect('flips') }} as suspect
    from shifts
    inner join {{ across_registrations(ref('int_plan_flips')) }} as flips using (instance_id, query_id)
    where shifts.shape = 'step' and hours_before between -24 and 24
),

-- A setting may take days to show, and a creep's onset is known only roughly.
config_changes as (
    select
        shifts.shift_number,
        2 as place,
        {{ hours_before('changes.changed_at', 'shifts') }} as hours_before,
        {{ config_suspect('changes') }} as suspect
    from shifts
    inner join {{ across_registrations(ref('int_config_changes_marked')) }} as changes using (instance_id)
    where not changes.is_noise and if(shifts.shape = 'step', hours_before between -12 and 72, abs(hours_before) <= 240)
),

-- A mark's time is exact. Where there is one every day, one is always near, so it must be within hours.
marks as (
    select
        shifts.shift_number,
        if(marks.is_routine, 6.5, 4.2) as place,
        {{ hours_before('marks.marked_at', 'shifts') }} as hours_before,
        {{ mark_suspect('marks') }} as suspect
    from shifts
    inner join {{ ref('fct_mark') }} as marks using (instance_id)
    where
        case
            when marks.is_routine then shifts.shape = 'step' and hours_before between -1 and 3
            when shifts.shape = 'step' then hours_before between -3 and 72
            else abs(hours_before) <= 240
        end
    qualify
        row_number() over (
            partition by shifts.shift_number
            order by hours_before < 0, abs(date_diff('minute', marks.marked_at, shifts.onset_at)), marks.mark_id
        ) <= {{ listed_marks }}
),

breaks as (
    select
        shifts.shift_number,
        3 as place,
        {{ hours_before('events.happened_at', 'shifts') }} as hours_before,
        {{ break_suspect('events') }} as suspect
    from shifts
    inner join events using (instance_id)
    where events.kind in ('restart', 'failover') and shifts.shape = 'step' and hours_before between -12 and 24
),

-- Indexes are listed every six hours. One on a table that the query does not name is a long shot.
indexes as (
    select
        shifts.shift_number,
        if({{ names_table('shifts.query_text', 'events.table_name') }}, 4, 9) as place,
        {{ hours_before('events.happened_at', 'shifts') }} - 3 as hours_before,
        {{ index_suspect('events') }} as suspect
    from shifts
    inner join events using (instance_id)
    where events.kind = 'index_gone' and shifts.shape = 'step' and hours_before between -15 and 27
),

growth as (
    select
        shifts.shift_number,
        events.table_name,
        arg_min(events.old_bytes, events.dt) as old_bytes,
        arg_max(events.new_bytes, events.dt) as new_bytes
    from shifts
    inner join events using (instance_id)
    where
        events.kind = 'resized'
        and shifts.direction = 1
        and events.happened_at between shifts.earliest_at - interval 2 day
        and coalesce(shifts.peak_at + interval 7 day, shifts.onset_at + interval 2 day)
    group by all
),

tables as (
    select
        shift_number,
        if({{ names_table('shifts.query_text', 'growth.table_name') }}, 7, 10) as place,
        {{ growth_suspect() }} as suspect
    from growth
    inner join shifts using (shift_number)
    where new_bytes / old_bytes >= 1.2
    qualify row_number() over (
        partition by shift_number order by place asc, new_bytes - old_bytes desc, table_name asc
    ) = 1
),

own_changes as (
    select
        shift_number,
        unnest([3, 5, 6, if(instance_onset_at is null, 8, 4.5)]) as place,
        unnest([
            case when previous_query_id is not null then {{ new_id_suspect() }} end,
            case when {{ moved_along('rows_per_call', 1.3) }} then {{ rows_suspect() }} end,
            case when {{ moved_along('traffic', 1.8) }} then {{ calls_suspect() }} end,
            case when other_queries > 0 then {{ company_suspect() }} end
        ]) as suspect
    from shifts
),

suspects as (
    select * from flips
    {% for kind in ['config_changes', 'marks', 'breaks', 'indexes', 'tables', 'own_changes'] %}
        union all by name
        select * from {{ kind }}
    {% endfor %}
),

-- What happened over twelve hours from the onset goes down five places.
ranked as (
    select
        shift_number,
        suspect,
        place + if(abs(hours_before) > 12, 5.1, 0) as standing,
        abs(hours_before) as distance
    from suspects
    where suspect is not null
    qualify row_number() over (partition by shift_number, place order by distance, suspect) <= {{ listed_of_a_kind }}
)

select
    shift_number,
    list(suspect order by standing, distance, suspect)[:{{ listed }}] as suspects
from ranked
group by shift_number
