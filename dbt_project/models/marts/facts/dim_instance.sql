with

versions as (
    select * from {{ ref('stg_database_instance') }}
),

-- DBTower never renames an instance. Another name under the same id is another installation's instance.
earlier_names as (
    select
        earlier.instance_id,
        string_agg(distinct earlier.instance_name, ', ' order by earlier.instance_name) as previous_names
    from versions as earlier
    inner join versions as latest on earlier.instance_id = latest.instance_id and latest.is_current
    where earlier.instance_name != latest.instance_name
    group by earlier.instance_id
)

select
    versions.instance_id,
    versions.instance_name,
    versions.engine,
    versions.team_label,
    versions.environment,
    versions.region,
    versions.cluster_label,
    versions.registered_at,
    versions.collection_enabled,
    versions.is_deleted as is_retired,
    earlier_names.previous_names
from versions
left join earlier_names using (instance_id)
where versions.is_current
