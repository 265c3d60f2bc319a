{{ config(materialized='incremental', incremental_strategy='replace_months') }}

select
    cast(date_trunc('month', dt) as date) as month,
    instance_id,
    query_id,
    min(dt) as first_seen_dt,
    arg_min(text_hash, dt) as text_hash
from {{ ref('int_query_sightings') }}
where {{ is_in_build_month('dt') }}
group by month, instance_id, query_id
