{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    dt,
    instance_id,
    query_id,
    md5_number(min(snapshots.query_text)) as text_hash,
    min(snapshots.query_text) as query_text,
    count(*) as used_rows
from {{ ref('stg_query_snapshot') }} as snapshots
where row_status = 'used' and {{ is_build_day('dt') }} and captured_at >= {{ build_start() }}
group by dt, instance_id, query_id
