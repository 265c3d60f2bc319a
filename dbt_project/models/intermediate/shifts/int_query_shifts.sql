{% set week_cost %}
    weeks.calls
    * {{ days_between('greatest(weeks.first_at, spans.measured_until)', 'least(weeks.last_at, spans.ended_at)') }}
    / {{ days_between('weeks.first_at', 'weeks.last_at') }}
    * (if(weeks.first_at < spans.peak_at, weeks.avg_ms, spans.after_avg_ms) - spans.before_avg_ms)
{% endset %}

with

weeks as (
    select * from {{ ref('int_line_weeks') }}
),

lines as (
    select * from {{ ref('int_query_lines') }}
    where query_id = line_id
),

spans as materialized (
    select * from {{ ref('int_line_shifts') }}
),

-- Beyond the hours that were measured, a week counts by its share that lies within the shift.
later_costs as (
    select
        spans.shift_number,
        {{ stable_sum(week_cost) }} as extra_time_ms
    from spans
    inner join weeks using (instance_id, line_id)
    where greatest(weeks.first_at, spans.measured_until) < least(weeks.last_at, spans.ended_at)
    group by spans.shift_number
),

-- Shifts of one instance that began together. A creep's onset is known only to a week or two.
companions as materialized (
    select
        shift.shift_number,
        other.shift_number as other_number,
        other.line_id as other_line_id,
        shift.shape = other.shape
        and abs({{ hours_before('shift.onset_at', 'other') }}) <= if(shift.shape = 'step', 12, 14 * 24) as is_close
    from spans as shift
    inner join spans as other using (instance_id, direction)
    where
        least(abs({{ hours_before('shift.onset_at', 'other') }}), abs({{ hours_before('other.onset_at', 'shift') }}))
        <= 24 * if(shift.shape = 'step' and other.shape = 'step', 3, 21)
),

crowds as (
    select
        shift_number,
        count(distinct other_line_id) as queries_shifted
    from companions
    where is_close
    group by shift_number
),

-- A cause in the instance: five of its queries or more, and half of those that it then ran.
instance_wide as (
    select
        spans.shift_number,
        spans.shape,
        spans.onset_at,
        crowds.queries_shifted
    from spans
    inner join crowds using (shift_number)
    inner join lines using (instance_id)
    where
        crowds.queries_shifted >= 5
        and lines.first_at <= spans.onset_at
        and lines.last_at > spans.onset_at
    group by all
    having 2 * crowds.queries_shifted >= count(*)
),

-- Those dated a little apart belong to it too, but a step is no part of a general creep.
members as (
    select
        companions.shift_number,
        first(instance_wide.onset_at order by instance_wide.queries_shifted desc, instance_wide.onset_at asc)
            as instance_onset_at
    from companions
    inner join instance_wide on companions.other_number = instance_wide.shift_number
    inner join spans on companions.shift_number = spans.shift_number
    where instance_wide.shape = 'step' or spans.shape = 'creep'
    group by companions.shift_number
)

select
    spans.instance_id,
    spans.line_id,
    spans.query_id,
    spans.previous_query_id,
    spans.shift_number,
    spans.shape,
    spans.direction,
    spans.earliest_at,
    spans.onset_at,
    spans.peak_at,
    spans.before_avg_ms,
    spans.after_avg_ms,
    spans.before_rows_per_call,
    spans.after_rows_per_call,
    spans.before_traffic,
    spans.after_traffic,
    spans.ended_at,
    spans.is_query_gone,
    spans.current_avg_ms,
    spans.calls_per_day,
    spans.measured_calls * (spans.after_avg_ms - spans.before_avg_ms) + coalesce(later_costs.extra_time_ms, 0)
        as extra_time_ms,
    crowds.queries_shifted - 1 as other_queries,
    members.instance_onset_at
from spans
inner join crowds using (shift_number)
left join later_costs using (shift_number)
left join members using (shift_number)
