{{ config(materialized='incremental', incremental_strategy='replace_months') }}

select
    cast(date_trunc('month', dt) as date) as month,
    instance_id,
    query_id,
    {{ latency_sums() }}
from {{ ref('fct_query_daily') }}
where {{ is_in_build_month('dt') }}
group by month, instance_id, query_id
