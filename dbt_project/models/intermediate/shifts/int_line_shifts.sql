{{ config(materialized='ephemeral') }}

with

weeks as (
    select * from {{ ref('int_line_weeks') }}
),

lines as (
    select * from {{ ref('int_query_lines') }}
    where query_id = line_id
),

found as materialized (
    select
        *,
        row_number() over (order by instance_id, line_id, onset_at, shape, direction, before_level) as shift_number
    from (
        select * from {{ ref('int_line_steps') }}
        union all by name
        select * from {{ ref('int_line_creeps') }}
    )
),

-- The first later change that takes latency back ends a shift. A short spell does not.
reversals as materialized (
    select
        shift.shift_number,
        shift.direction,
        later.shift_number as reversed_by,
        if(later.shape = 'step', later.onset_at, null) as reversed_at,
        {{ days_between('shift.onset_at', 'later.onset_at') }} as lasted_days,
        later.rise + shift.direction * (shift.before_level - later.before_level) >= shift.min_rise as goes_further
    from found as shift
    inner join found as later using (instance_id, line_id)
    where
        later.direction = -shift.direction
        and later.onset_at > shift.onset_at
        and later.ended_at is null
        and (shift.ended_at is null or later.onset_at <= shift.ended_at + interval 2 day)
        and {{ is_back('later.before_level + later.direction * later.rise', 'shift') }}
    qualify row_number() over (partition by shift.shift_number order by later.onset_at, later.shift_number) = 1
),

-- A recovery is the end of a slowdown, not a shift of its own. Nor is the end of a few quiet weeks. Losing a
-- speed-up that had lasted, or that had fixed a slowdown, is a slowdown.
mere_ends as (
    select reversed_by as shift_number
    from reversals
    group by reversed_by
    having
        bool_and(not goes_further)
        and bool_and(
            direction = 1
            or (lasted_days < 28 and shift_number not in (select fixes.reversed_by from reversals as fixes))
        )
),

shifts as materialized (
    select
        found.* exclude (ended_at),
        coalesce(found.ended_at, reversals.reversed_at) as stepped_back_at
    from found
    left join reversals using (shift_number)
    anti join mere_ends using (shift_number)
    -- A few quiet days make any query faster.
    where
        found.direction = 1
        or found.measured_calls = 0
        or found.rise >= ln(2.5)
        or found.measured_until >= found.onset_at + interval 6 day
),

-- Latency can also drift back. A step's first two weeks have been judged by the day.
drifts as (
    select
        shifts.shift_number,
        coalesce(
            max(weeks.first_at) filter (where not ({{ is_back('weeks.recent_level', 'shifts') }})), min(weeks.first_at)
        ) as drifted_back_at
    from shifts
    inner join weeks using (instance_id, line_id)
    where
        shifts.stepped_back_at is null
        and weeks.first_at >= coalesce(shifts.peak_at, shifts.onset_at + interval 14 day)
    group by shifts.shift_number
    having arg_max({{ is_back('weeks.recent_level', 'shifts') }}, (weeks.first_at, weeks.query_id))
),

four_weeks as (
    select * from weeks
    qualify row_number() over (partition by instance_id, line_id order by first_at desc, query_id desc) <= 4
),

last_weeks as (
    select
        instance_id,
        line_id,
        arg_max(recent_avg_ms, (first_at, query_id)) as recent_avg_ms,
        {{ days_between('min(first_at)', 'max(last_at)') }} as span_days,
        sum(calls order by first_at, query_id) / greatest(span_days, 1) as calls_per_day,
        span_days / greatest(sum(days) - 1, 1) as days_between_runs
    from four_weeks
    group by instance_id, line_id
),

-- The weeks' median is late to show a step.
last_steps as (
    select
        instance_id,
        line_id,
        arg_max(found.after_avg_ms, found.shift_number) as after_avg_ms
    from found
    inner join lines using (instance_id, line_id)
    where found.shape = 'step' and found.ended_at is null and found.onset_at > lines.last_at - interval 21 day
    group by instance_id, line_id
)

select
    instance_id,
    line_id,
    shift_number,
    shifts.query_id,
    shifts.previous_query_id,
    shifts.shape,
    shifts.direction,
    coalesce(shifts.earliest_at, shifts.onset_at) as earliest_at,
    shifts.onset_at,
    shifts.peak_at,
    shifts.before_avg_ms,
    shifts.after_avg_ms,
    shifts.before_rows_per_call,
    shifts.after_rows_per_call,
    shifts.before_traffic,
    shifts.after_traffic,
    shifts.measured_until,
    shifts.measured_calls,
    coalesce(
        shifts.stepped_back_at,
        drifts.drifted_back_at,
        -- The query no longer runs, though its instance's other queries do.
        case
            when {{ days_between('lines.last_at', 'lines.instance_last_at') }} > greatest(7, 2 * days_between_runs)
                then lines.last_at
        end
    ) as ended_at,
    shifts.stepped_back_at is null and drifts.drifted_back_at is null and ended_at is not null as is_query_gone,
    coalesce(last_steps.after_avg_ms, last_weeks.recent_avg_ms) as current_avg_ms,
    if(
        shifts.measured_until >= lines.last_at,
        shifts.measured_calls / greatest({{ days_between('shifts.onset_at', 'lines.instance_last_at') }}, 1),
        last_weeks.calls_per_day
    ) as calls_per_day
from shifts
inner join lines using (instance_id, line_id)
inner join last_weeks using (instance_id, line_id)
left join last_steps using (instance_id, line_id)
left join drifts using (shift_number)
