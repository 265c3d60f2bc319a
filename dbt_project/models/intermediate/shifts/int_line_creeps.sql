{{ config(materialized='ephemeral') }}

{% set measures = ['avg_ms', 'rows_per_call', 'traffic'] %}

with

steps as (
    select * from {{ ref('int_line_steps') }}
),

lasting_steps as (
    select * from steps
    where ended_at is null
),

-- A creep is looked for between steps, in the weeks that no step touches.
stretches as (
    select
        weeks.*,
        lasting_steps.onset_at as stretch,
        -- A part of a week may be mostly weekend, and is no level to measure from.
        weeks.days >= 0.7 * median(weeks.days) over (partition by weeks.instance_id, weeks.line_id) as is_whole
    from {{ ref('int_line_weeks') }} as weeks
    asof left join lasting_steps
        on
            weeks.instance_id = lasting_steps.instance_id
            and weeks.line_id = lasting_steps.line_id
            and weeks.first_at >= lasting_steps.onset_at
    where not exists (
        select 1 from steps
        where
            steps.instance_id = weeks.instance_id
            and steps.line_id = weeks.line_id
            and steps.onset_at < weeks.last_at
            and coalesce(steps.ended_at, steps.onset_at) > weeks.first_at
    )
),

smoothed as (
    select
        instance_id,
        line_id,
        query_id,
        min_rise,
        stretch,
        first_at,
        row_number() over in_time as nth,
        lag(first_at, 2) over in_time as lagged_at,
        level - lag(level) over in_time as change,
        median(level) over three_weeks as recent_level,
        median(level) filter (where is_whole) over five_weeks as settled_level,
        {% for measure in measures %}
            median({{ measure }}) over three_weeks as after_{{ measure }},
            median({{ measure }}) filter (where is_whole) over five_weeks as settled_{{ measure }},
        {% endfor %}
        count(*) filter (where is_whole) over five_weeks as whole_weeks,
        count(*) over (partition by instance_id, line_id, stretch) as weeks_in_stretch
    from stretches
    window
        in_time as (partition by instance_id, line_id, stretch order by first_at, query_id),
        three_weeks as (
            partition by instance_id, line_id, stretch order by first_at, query_id
            rows between 2 preceding and current row
        ),
        five_weeks as (
            partition by instance_id, line_id, stretch order by first_at, query_id
            rows between 4 preceding and current row
        )
),

-- How far the last three weeks are from the lowest (for a speed-up, the highest) five weeks so far.
climbs as (
    select
        smoothed.*,
        directions.direction,
        directions.direction * min(directions.direction * settled_level) over so_far as before_level,
        {% for measure in measures %}
            arg_min(settled_{{ measure }}, (directions.direction * settled_level, nth)) over so_far
                as before_{{ measure }},
        {% endfor %}
        directions.direction * (recent_level - before_level) as rise,
        mad(change) over (partition by instance_id, line_id, stretch, directions.direction) as noise
    from smoothed
    cross join (values (1), (-1)) as directions (direction)
    -- Two weeks can be low by chance. They are measured from only while there is little else.
    where whole_weeks >= least(2 + weeks_in_stretch // 10, 4)
    window so_far as (partition by instance_id, line_id, stretch, directions.direction order by nth)
),

-- A climb begins after the last week that was within 7% of that level.
numbered as (
    select
        *,
        count(*) filter (where rise < ln(1.07)) over (
            partition by instance_id, line_id, stretch, direction order by nth
        ) as climb
    from climbs
)

select
    instance_id,
    line_id,
    query_id,
    min_rise,
    direction,
    before_level,
    rise,
    {% for measure in measures %}
        before_{{ measure }},
        after_{{ measure }},
    {% endfor %}
    min(coalesce(lagged_at, first_at)) over same_climb as onset_at,
    onset_at as measured_until,
    0.0 as measured_calls,
    first_at as peak_at,
    'creep' as shape
from numbered
window same_climb as (partition by instance_id, line_id, stretch, direction, climb)
qualify
    row_number() over (
        partition by instance_id, line_id, stretch, direction, climb order by rise desc, nth desc
    ) = 1
    and nth >= 4
    and rise >= greatest(min_rise, ln(1.15), 4.5 * noise)
    and {{ moved_along('avg_ms', 'exp(min_rise)') }}
