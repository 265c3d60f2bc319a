-- Labels are free text: a blank one is no label, and "payments " is not another team than "payments".
select
    versions.instance_id,
    versions.instance_name,
    versions.engine,
    nullif(trim(versions.team_label), '') as team_label,
    nullif(trim(versions.environment), '') as environment,
    nullif(trim(versions.region), '') as region,
    nullif(trim(versions.cluster_label), '') as cluster_label,
    versions.registered_at,
    versions.collection_enabled,
    versions.is_deleted as is_retired,
    cast(null as varchar) as previous_names,
    registrations.latest_instance_id
from {{ ref('stg_database_instance') }} as versions
inner join {{ ref('stg_registrations') }} as registrations using (instance_id)
where versions.is_current
