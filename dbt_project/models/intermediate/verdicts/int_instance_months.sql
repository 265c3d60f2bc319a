{{ config(materialized='incremental', incremental_strategy='replace_months') }}

{#- Two registrations of one server are sampled seconds apart, so their days differ a little. -#}
{% set tolerance = 0.005 %}
{% set min_days = 3 %}
{% set min_swing = 1.05 %}

with

probes as (
    select
        instance_id,
        cast(date_trunc('month', dt) as date) as month,
        sum(observed_seconds order by dt) as observed_seconds,
        min(first_sampled_at) as first_sampled_at,
        max(last_sampled_at) as last_sampled_at
    from {{ ref('fct_uptime_daily') }}
    where {{ is_in_build_month('dt') }}
    group by instance_id, month
),

sizes as (
    select
        instance_id,
        cast(date_trunc('month', dt) as date) as month,
        arg_min(total_bytes, dt) as first_bytes,
        arg_max(total_bytes, dt) as last_bytes,
        min(captured_at) as first_sized_at,
        max(captured_at) as last_sized_at
    from {{ ref('fct_instance_size_daily') }}
    where total_bytes is not null and {{ is_in_build_month('dt') }}
    group by instance_id, month
),

query_days as (
    select
        instance_id,
        dt,
        cast(date_trunc('month', dt) as date) as month,
        sum(delta_calls) as calls,
        sum(delta_total_time_ms) as time_ms,
        first(query_id order by delta_total_time_ms desc, query_id asc) as heaviest_query_id
    from {{ ref('fct_query_daily') }}
    where {{ is_in_build_month('dt') }}
    group by instance_id, dt
),

query_months as (
    select
        instance_id,
        month,
        sum(time_ms) as db_time_ms,
        max(dt) as last_query_dt
    from query_days
    group by instance_id, month
),

-- MySQL, SQL Server and Oracle count the whole server, so two instances on one server repeat its queries. Hosts are
-- not archived. The sign is that their calls and time agree on most days, although the days differ.
same_server as (
    select
        own.instance_id,
        own.month,
        other.instance_id as other_id,
        list(own.time_ms) filter (
            where abs(own.calls - other.calls) <= {{ tolerance }} * own.calls
            and abs(own.time_ms - other.time_ms) <= {{ tolerance }} * own.time_ms
        ) as agreeing_ms
    from query_days as own
    inner join query_days as other using (dt, heaviest_query_id)
    where own.instance_id > other.instance_id and own.time_ms > 0
    group by own.instance_id, own.month, other.instance_id
    having
        len(agreeing_ms) >= greatest({{ min_days }}, 0.8 * count(*))
        -- The lightest day is left out, since a first day is short for both.
        and list_max(agreeing_ms) >= {{ min_swing }} * list_sort(agreeing_ms)[2]
),

repeats as (
    select
        instance_id,
        month,
        list(struct_pack(other_id, time_ms := list_sum(agreeing_ms)) order by other_id) as repeats
    from same_server
    group by instance_id, month
)

select * from probes
full outer join sizes using (instance_id, month)
full outer join query_months using (instance_id, month)
left join repeats using (instance_id, month)
