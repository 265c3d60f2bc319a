{{ config(materialized='incremental', incremental_strategy='replace_days') }}

select
    dt,
    table_name,
    cast(sum(archived_rows) as bigint) as archived_rows,
    cast(sum(used_rows) as bigint) as used_rows,
    cast(sum(duplicate_rows) as bigint) as duplicate_rows,
    cast(sum(rejected_rows) as bigint) as rejected_rows
from {{ ref('int_row_audit') }}
where {{ is_build_day('dt') }}
group by dt, table_name
