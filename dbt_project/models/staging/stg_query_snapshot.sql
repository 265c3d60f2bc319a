-- A view: as a CTE read more than once, DuckDB would copy all of these rows into memory.
{{ config(materialized='view') }}

select
    dt,
    instance_id,
    captured_at,
    query_id,
    query_text,
    calls,
    rows_examined,
    revision > 0 as is_duplicate,
    {{ ms_to_us('total_time_ms') }} as time_us,
    {{ row_status('query_id is not null and calls >= 0 and rows_examined >= 0 and time_us >= 0') }} as row_status
from {{ source('archive', 'query_snapshot') }}
