with

instances as (
    select * from {{ ref('dim_instance') }}
),

targets as (
    select * from {{ ref('stg_targets') }}
),

published as (
    select max(dt) as as_of_dt from {{ ref('stg_published_days') }}
)

select
    instances.instance_id,
    instances.instance_name,
    instances.engine,
    instances.registered_at,
    instances.collection_enabled,
    instances.is_retired,
    published.as_of_dt,
    not instances.is_retired and instances.collection_enabled and published.as_of_dt is not null as is_current,
    {{ target_columns() }}
from instances
cross join published
left join targets on instances.instance_name = targets.instance_name or targets.instance_name is null
group by all
