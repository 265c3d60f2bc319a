{{ config(materialized='incremental', incremental_strategy='replace_weeks') }}

select
    cast(date_trunc('week', dt) as date) as week,
    instance_id,
    query_id,
    count(*) as days,
    median(level) as level,
    median(time_ms / calls) as avg_ms,
    median(rows_examined / calls) as rows_per_call,
    median(usual_calls) as traffic,
    cast(sum(cast(calls as hugeint)) as double) as calls,
    min(first_at) as first_at,
    max(last_at) as last_at
from {{ ref('int_query_days') }}
where {{ is_in_build_week('dt') }}
group by week, instance_id, query_id
