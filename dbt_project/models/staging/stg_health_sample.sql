select
    dt,
    instance_id,
    sampled_at,
    up as is_up,
    case when up and ping_millis >= 0 then ping_millis end as ping_ms,
    {{ row_status('up is not null') }} as row_status
from {{ source('archive', 'health_sample') }}
