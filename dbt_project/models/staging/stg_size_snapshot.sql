select
    dt,
    instance_id,
    captured_at,
    object_name,
    data_bytes,
    index_bytes,
    -- PostgreSQL estimates -1 rows for a table never analysed. Its bytes are still good.
    case when row_estimate >= 0 then row_estimate end as row_estimate,
    case when volume_total_bytes >= 0 then volume_total_bytes end as volume_total_bytes,
    case when volume_available_bytes >= 0 then volume_available_bytes end as volume_available_bytes,
    case when max_bytes >= 0 then max_bytes end as max_bytes,
    {{ row_status('object_name is not null and data_bytes >= 0 and index_bytes >= 0') }} as row_status
from {{ source('archive', 'size_snapshot') }}
