{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    dt,
    instance_id,
    query_id,
    md5_number(min(query_text)) as text_hash
from {{ ref('stg_query_snapshot') }}
where row_status = 'used' and {{ is_build_day('dt') }}
group by dt, instance_id, query_id
