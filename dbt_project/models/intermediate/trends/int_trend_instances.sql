{{ config(materialized='ephemeral') }}

select
    targets.*,
    -- A reinstalled DBTower gives old ids to other instances. Their past is not this one's.
    case
        when instances.previous_names is null then date '-infinity'
        else cast(targets.registered_at as date) + 1
    end as own_since_dt
from {{ ref('int_instance_targets') }} as targets
inner join {{ ref('dim_instance') }} as instances using (instance_id)
