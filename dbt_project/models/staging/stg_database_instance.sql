select
    id as instance_id,
    name as instance_name,
    type as engine,
    team_label,
    environment,
    region,
    cluster_label,
    coalesce({{ plausible_time('created_at') }}, min(seen_at) over (partition by id)) as registered_at,
    seen_at,
    is_deleted,
    revision,
    -- A DBTower too old to have the switch collects from every instance.
    coalesce(collection_enabled, true) as collection_enabled,
    revision = max(revision) over (partition by id) as is_current
from {{ source('archive', 'database_instance') }}
