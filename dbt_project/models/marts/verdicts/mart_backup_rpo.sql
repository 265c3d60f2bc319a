with

instances as (
    select
        *,
        as_of_dt + interval 1 day as now_at
    from {{ ref('int_instance_targets') }}
    where not is_retired and as_of_dt is not null
),

published_days as (
    select * from {{ ref('stg_published_days') }}
),

-- A FULL and a PHYSICAL backup are as good as each other, so the more frequent policy sets the pace.
policies as (
    select
        instance_id,
        min(interval_minutes) filter (where backup_type != 'LOG') / 60 as full_policy_hours,
        min(interval_minutes) filter (where backup_type = 'LOG') / 60 as log_policy_hours
    from {{ ref('int_backup_policies') }}
    where is_enabled and interval_minutes > 0
    group by instance_id
),

{% set events = ['success', 'log_success', 'verified', 'offsite', 'failed', 'unrestorable', 'unsupported'] %}

latest as (
    select
        instance_id,
        {% for event in events %}
            max(last_{{ event }}_at) as last_{{ event }}_at,
        {% endfor %}
        min(first_run_at) as first_run_at
    from {{ ref('int_backup_months') }}
    group by instance_id
),

gaps as (
    select
        instances.*,
        latest.* exclude (instance_id),
        cast(latest.last_success_at as date) as last_success_dt,
        round(epoch(instances.now_at - latest.last_success_at) / 3600, 3) as gap_hours,
        round(epoch(instances.now_at - latest.last_log_success_at) / 3600, 3) as log_gap_hours,
        greatest(round(epoch(instances.now_at - least(instances.registered_at, latest.first_run_at)) / 3600, 3), 0)
            as watched_hours,
        case
            when instances.backup_gap_hours is not null then 'target'
            when policies.full_policy_hours is not null then 'policy'
            else 'default'
        end as allowed_source,
        round(coalesce(
            instances.backup_gap_hours,
            instances.backup_policy_factor * policies.full_policy_hours,
            instances.backup_fallback_hours
        ), 3) as allowed_gap_hours,
        round(coalesce(instances.log_backup_gap_hours, instances.backup_policy_factor * policies.log_policy_hours), 3)
            as log_allowed_gap_hours
    from instances
    left join policies using (instance_id)
    left join latest using (instance_id)
    -- Switching collection off does not stop backups.
    where instances.collection_enabled or policies.instance_id is not null
),

verdicts as (
    select
        *,
        case
            when gap_hours is null then 'no_backup_observed'
            when gap_hours > allowed_gap_hours then 'breach'
            else 'ok'
        end as full_status,
        case
            when log_allowed_gap_hours is null then null
            when log_gap_hours is null then 'no_backup_observed'
            when log_gap_hours > log_allowed_gap_hours then 'breach'
            else 'ok'
        end as log_status,
        as_of_dt - last_success_dt - (
            select count(*) from published_days
            where published_days.dt > gaps.last_success_dt
        ) as unpublished_days,
        greatest(last_success_at, last_failed_at, last_unrestorable_at, last_unsupported_at) as last_attempt_at
    from gaps
)

select
    instance_id,
    instance_name,
    engine,
    as_of_dt,
    if(full_status = 'ok' and log_status != 'ok', 'breach', full_status) as rpo_status,
    full_status,
    last_success_at,
    last_success_dt,
    gap_hours,
    as_of_dt - last_success_dt as gap_days,
    allowed_gap_hours,
    allowed_source,
    last_success_at is null as no_successful_backup,
    last_failed_at,
    last_unrestorable_at,
    last_verified_at,
    last_offsite_at,
    log_status,
    last_log_success_at,
    log_gap_hours,
    log_allowed_gap_hours,
    unpublished_days,
    watched_hours,
    {{ backup_reason() }} as reason
from verdicts
