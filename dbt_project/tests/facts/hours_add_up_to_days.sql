with

hours as (
    select
        instance_id,
        query_id,
        dt,
        least(sum(delta_calls), {{ max_bigint() }}) as delta_calls,
        least(sum(delta_total_time_ms), {{ max_ms() }}) as delta_total_time_ms,
        sum(observed_seconds) as observed_seconds
    from {{ ref('fct_query_hourly') }}
    where {{ is_build_day('dt') }}
    group by instance_id, query_id, dt
),

days as (
    select * from {{ ref('fct_query_daily') }}
    where {{ is_build_day('dt') }}
)

select
    instance_id,
    query_id,
    dt
from hours
full join days using (instance_id, query_id, dt)
where
    hours.delta_calls is distinct from days.delta_calls
    or hours.delta_total_time_ms is distinct from days.delta_total_time_ms
    or hours.observed_seconds is distinct from days.observed_seconds
