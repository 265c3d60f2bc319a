select
    dt,
    instance_id,
    captured_at,
    change_count,
    baseline as is_baseline,
    {{ row_status('change_count >= 0') }} as row_status
from {{ source('archive', 'config_snapshot') }}
