select
    dt,
    instance_id,
    captured_at,
    table_name,
    index_name,
    scan_count,
    is_unique,
    case when size_bytes >= 0 then size_bytes end as size_bytes,
    {{ row_status('table_name is not null and index_name is not null and coalesce(scan_count, 0) >= 0') }}
        as row_status
from {{ source('archive', 'index_usage_snapshot') }}
