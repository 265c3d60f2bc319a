-- A view: as a CTE read more than once, DuckDB would copy all of these rows into memory.
{{ config(materialized='view') }}

select
    dt,
    instance_id,
    captured_at,
    event_name,
    wait_count,
    revision > 0 as is_duplicate,
    coalesce(category, 'unknown') as category,
    {{ ms_to_us('total_ms') }} as time_us,
    -- MySQL's notice about its instruments and MongoDB's free tickets are no waits.
    coalesce(category not in ('INFO', 'TICKET(잔여)'), true) as is_wait,
    {{ row_status('event_name is not null and wait_count >= 0 and time_us >= 0') }} as row_status
from {{ source('archive', 'wait_event_snapshot') }}
