with

instances as (
    select * from {{ ref('int_instance_targets') }}
    where is_current
),

days as (
    select * from {{ across_registrations(ref('fct_query_daily'), where=is_in_last_days('dt', baseline_days())) }}
    where delta_calls > 0
),

busiest as (
    select
        instance_id,
        query_id,
        max(dt) - min(dt) as span_days
    from days
    inner join instances using (instance_id)
    group by instance_id, query_id, baseline_top_queries
    qualify
        row_number() over (partition by instance_id order by sum(delta_calls) desc, query_id asc)
        <= baseline_top_queries
)

select
    instance_id,
    instances.instance_name,
    instances.engine,
    query_id,
    hours.dow,
    hours.hour,
    hours.mean_delta_calls,
    hours.stddev_delta_calls,
    hours.observations,
    instances.as_of_dt
from {{ across_registrations(ref('int_query_weekdays')) }} as hours
inner join busiest using (instance_id, query_id)
inner join instances using (instance_id)
where
    hours.observations >= instances.baseline_min_observations
    and busiest.span_days >= 7 * (instances.baseline_min_observations - 1)
