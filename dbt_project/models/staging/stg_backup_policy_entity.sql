select
    id as policy_id,
    instance_id,
    type as backup_type,
    interval_minutes,
    enabled as is_enabled,
    {{ plausible_time('last_run_at') }} as last_run_at,
    seen_at,
    not is_deleted and revision = max(revision) over (partition by id) as is_current
from {{ source('archive', 'backup_policy_entity') }}
