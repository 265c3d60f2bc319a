{% set noise_days = 30 %}

with

instances as (
    select * from {{ ref('int_instance_targets') }}
),

marked as not materialized (
    select * from {{ ref('int_config_changes_marked') }}
),

-- Noise adds a row an hour for ever. The older rows stay in the archive.
changes as (
    select * from marked
    where not is_noise
    union all
    select * from marked
    where is_noise and {{ is_in_last_days('dt', noise_days) }}
),

worded as (
    select
        *,
        concat('"', {{ shortened('old_value', 60) }}, '"') as old_text,
        concat('"', {{ shortened('new_value', 60) }}, '"') as new_text
    from changes
)

select
    instance_id,
    instances.instance_name,
    instances.engine,
    worded.change_id,
    worded.dt,
    worded.changed_at,
    worded.param_name,
    worded.old_value,
    worded.new_value,
    worded.change_kind,
    worded.is_noise,
    worded.param_name || case
        when worded.is_noise then ' changes on most collections, so it is taken for noise'
        when worded.change_kind = 'ADDED' then ' appeared with the value ' || worded.new_text
        when worded.change_kind = 'REMOVED' then ' was ' || worded.old_text || ' and is gone'
        else ' went from ' || worded.old_text || ' to ' || worded.new_text
    end || '.' as reason
from worded
inner join instances using (instance_id)
where worded.dt >= instances.own_since_dt
