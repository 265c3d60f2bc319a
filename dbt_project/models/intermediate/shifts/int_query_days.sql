{{ config(materialized='incremental', incremental_strategy='replace_days') }}

with

-- A list for each day takes half the time of sorting all the hours for a window.
days as (
    select
        dt,
        instance_id,
        query_id,
        list_sort(list({ 'ms': avg_latency_ms, 'calls': delta_calls })) as hours,
        sum(delta_calls) as all_calls,
        cast(sum(delta_total_time_ms) as double) as time_ms,
        cast(sum(delta_rows_examined) as double) as rows_examined,
        dt + to_hours(min(hour)) as first_at,
        dt + to_hours(max(hour) + 1) as last_at
    from {{ ref('fct_query_hourly') }}
    where delta_calls > 0 and {{ is_build_day('dt') }}
    group by dt, instance_id, query_id
),

-- From the fastest hour on, until half of the calls are counted.
halfway as (
    select
        *,
        -- sqlfluff cannot parse a lambda of two parameters.
        list_reduce(  -- noqa: PRS
            cast(hours as struct(ms double, calls hugeint)[]),
            lambda seen, next: if(
                2 * seen['calls'] >= all_calls, seen, { 'ms': next['ms'], 'calls': seen['calls'] + next['calls'] }
            )
        )['ms'] as median_ms
    from days
)

-- Medians, so that a few bad or busy hours do not move the day. The latency's is weighted by calls.
select
    dt,
    instance_id,
    query_id,
    {{ level_of('median_ms') }} as level,
    list_median(list_transform(hours, lambda each: cast(each['calls'] as double))) * len(hours) as usual_calls,
    cast(all_calls as double) as calls,
    time_ms,
    rows_examined,
    first_at,
    last_at
from halfway
