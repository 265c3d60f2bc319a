-- The rule is in models/intermediate/shifts, a step to a file. docs/verdicts.md explains it.
with

instances as (
    select * from {{ ref('int_instance_targets') }}
),

shifts as (
    select
        shifts.* exclude (query_id),
        suspects.suspects,
        shifts.ended_at is null as is_in_force,
        round(shifts.after_avg_ms / nullif(shifts.before_avg_ms, 0), 4) as latency_ratio
    from {{ ref('int_query_shifts') }} as shifts
    left join {{ ref('int_shift_suspects') }} as suspects using (shift_number)
)

select
    instance_id,
    instances.instance_name,
    instances.engine,
    line_id as query_id,
    onset_at,
    shape,
    direction = 1 as is_slower,
    round(before_avg_ms, 6) as before_avg_ms,
    round(after_avg_ms, 6) as after_avg_ms,
    latency_ratio,
    is_in_force,
    ended_at,
    case when is_in_force then round(current_avg_ms, 6) end as current_avg_ms,
    round(extra_time_ms, 1) as extra_time_ms,
    case when is_in_force then round((shifts.current_avg_ms - shifts.before_avg_ms) * calls_per_day, 1) end
        as extra_ms_per_day,
    previous_query_id,
    other_queries,
    instance_onset_at,
    coalesce(array_to_string(shifts.suspects, '; '), '') as suspects,
    instances.as_of_dt,
    {{ query_shift_reason() }} as reason
from shifts
inner join instances using (instance_id)
