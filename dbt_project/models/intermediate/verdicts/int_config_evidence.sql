{% set window_days = 7 %}
{% set min_query_calls = 10 %}
{% set kept_queries = 10 %}
{% set new_mark_days = 10000 %}
{% set in_reach = 'dt between (select reach.first_dt from reach) and (select reach.last_dt from reach)' %}

{{ config(materialized='incremental', incremental_strategy='replace_nearby_days', meta={'reach_days': window_days}) }}

with

mark_days as (
    select distinct
        instance_id,
        dt
    from {{ under_first_registration(ref('fct_mark')) }} as marks
),

-- A mark can be made for any day, so its day is also measured if it never has been. Years of marks that are made at
-- once are spread over several builds, for memory's sake. A removed mark's row stays, and nothing reads it.
due_mark_days as (
    select * from mark_days
    {% if is_incremental() %}
        where {{ is_near_build_day('dt', window_days) }}
        union
        (
            select * from mark_days
            anti join {{ this }} using (instance_id, dt)
            order by dt desc, instance_id asc
            limit {{ new_mark_days }}
        )
    {% endif %}
),

change_days as (
    select
        instance_id,
        dt as change_dt
    from {{ under_first_registration(ref('int_config_changes_marked'), is_near_build_day('dt', window_days)) }}
    where not is_noise
    union
    select
        instance_id,
        dt as change_dt
    from due_mark_days
),

-- The day of the change ran with both values, and counts for neither.
window_days as (
    select
        change_days.*,
        change_days.change_dt + cast(shifts.days as integer) as dt,
        shifts.days > 0 as is_after
    from change_days
    cross join generate_series(-{{ window_days }}, {{ window_days }}) as shifts (days)
    where shifts.days != 0
),

-- With nothing to measure this is a day that has no facts, since DuckDB skips nothing for an empty range.
reach as (
    select
        coalesce(min(dt), date '0001-01-01') as first_dt,
        coalesce(max(dt), date '0001-01-01') as last_dt
    from window_days
),

query_days as (
    select
        window_days.*,
        facts.query_id,
        facts.delta_calls,
        facts.latency_calls,
        facts.latency_time_ms
    from {{ under_first_registration(ref('fct_query_daily'), in_reach) }} as facts
    inner join window_days using (instance_id, dt)
    where facts.latency_calls > 0
),

queries as (
    select
        instance_id,
        change_dt,
        query_id,
        sum(delta_calls) filter (where not is_after) as calls_before,
        sum(delta_calls) filter (where is_after) as calls_after,
        sum(latency_time_ms) filter (where not is_after) / sum(latency_calls) filter (where not is_after) as ms_before,
        sum(latency_time_ms) filter (where is_after) / sum(latency_calls) filter (where is_after) as ms_after,
        median(latency_time_ms / latency_calls) filter (where is_after) as median_day_ms
    from query_days
    group by instance_id, change_dt, query_id
    having calls_before >= {{ min_query_calls }} and calls_after >= {{ min_query_calls }}
),

-- Both sides are weighted by the calls before, so a shift in traffic moves neither.
latency as (
    select
        instance_id,
        change_dt,
        count(*) as queries_compared,
        {{ capped_bigint('sum(calls_before)') }} as before_calls,
        {{ capped_bigint('sum(calls_after)') }} as after_calls,
        {{ stable_sum('calls_before * ms_before') }} / sum(calls_before) as before_latency_ms,
        {{ stable_sum('calls_before * ms_after') }} / sum(calls_before) as after_latency_ms,
        arg_min(
            struct_pack(query_id, ms_before, ms_after, median_day_ms, calls_after),
            (calls_after * (ms_before - ms_after), query_id),
            {{ kept_queries }}
        ) filter (where ms_after > ms_before) as slower_queries
    from queries
    group by instance_id, change_dt
),

later_days as (
    select
        instance_id,
        change_dt,
        {{ stable_sum('queries.calls_before * query_days.latency_time_ms / query_days.latency_calls') }}
        / nullif({{ stable_sum('queries.calls_before * queries.ms_before') }}, 0) as latency_ratio
    from query_days
    inner join queries using (instance_id, change_dt, query_id)
    where query_days.is_after
    group by instance_id, change_dt, query_days.dt
),

middle_days as (
    select
        instance_id,
        change_dt,
        median(latency_ratio) as median_day_ratio
    from later_days
    group by instance_id, change_dt
),

sizes as (
    select
        window_days.*,
        facts.total_bytes
    from {{ under_first_registration(ref('fct_instance_size_daily'), in_reach, one_per=['dt']) }} as facts
    inner join window_days using (instance_id, dt)
),

-- Theil-Sen again. A database that merely stops shrinking has not grown.
earlier_trends as (
    select
        instance_id,
        change_dt,
        greatest(median((later.total_bytes - earlier.total_bytes) / (later.dt - earlier.dt)), 0) as bytes_per_day
    from sizes as earlier
    inner join sizes as later using (instance_id, change_dt)
    where earlier.dt < later.dt and not later.is_after
    group by instance_id, change_dt
),

last_sizes as (
    select
        instance_id,
        change_dt,
        arg_max(total_bytes, dt) filter (where not is_after) as before_bytes,
        arg_max(total_bytes, dt) filter (where is_after) as after_bytes,
        max(dt) filter (where is_after) - max(dt) filter (where not is_after) as days_between
    from sizes
    group by instance_id, change_dt
)

select
    instance_id,
    change_dt as dt,
    latency.* exclude (instance_id, change_dt),
    middle_days.median_day_ratio,
    last_sizes.before_bytes,
    last_sizes.after_bytes,
    {{ capped_bigint('last_sizes.before_bytes + earlier_trends.bytes_per_day * last_sizes.days_between') }}
        as expected_bytes
from change_days
left join latency using (instance_id, change_dt)
left join middle_days using (instance_id, change_dt)
left join last_sizes using (instance_id, change_dt)
left join earlier_trends using (instance_id, change_dt)
