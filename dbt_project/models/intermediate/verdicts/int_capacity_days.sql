with

instances as (
    select * from {{ ref('int_instance_targets') }}
    where is_current
),

sizes as (
    select sizes.*
    from {{ ref('fct_instance_size_daily') }} as sizes
    inner join instances using (instance_id)
    where
        {{ is_in_last_days('sizes.dt', 90) }}
        and instances.as_of_dt - sizes.dt < instances.capacity_window_days
),

-- Each limit has a measure of its own. A volume also holds logs and other databases, so tables won't do.
measures as (
    select
        instance_id,
        sizes.dt,
        1 as preference,
        'target' as limit_source,
        sizes.total_bytes as used_bytes,
        cast(instances.capacity as bigint) as limit_bytes
    from sizes
    inner join instances using (instance_id)
    where instances.capacity is not null

    union all

    select
        instance_id,
        dt,
        2 as preference,
        'volume' as limit_source,
        volume_total_bytes - volume_available_bytes as used_bytes,
        volume_total_bytes as limit_bytes
    from sizes
    where volume_total_bytes > 0 and volume_available_bytes is not null

    union all

    select
        instance_id,
        dt,
        3 as preference,
        'autoextend' as limit_source,
        volume_total_bytes as used_bytes,
        max_bytes as limit_bytes
    from sizes
    where max_bytes > 0 and volume_total_bytes is not null

    union all

    select
        instance_id,
        dt,
        4 as preference,
        'none' as limit_source,
        total_bytes as used_bytes,
        null as limit_bytes
    from sizes
)

select
    instance_id,
    dt,
    limit_source,
    used_bytes,
    limit_bytes
from measures
qualify preference = min(preference) over (partition by instance_id)
