select
    dt,
    id as change_id,
    snapshot_id,
    instance_id,
    captured_at as changed_at,
    param_name,
    old_value,
    new_value,
    change_kind,
    {{ row_status('param_name is not null and change_kind is not null') }} as row_status
from {{ source('archive', 'config_param_change') }}
