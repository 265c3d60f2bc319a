{#- A finding that is back within so many days has only flickered. -#}
{% set flicker_days = 7 %}

-- The episodes as they were last published, carried forward by this build's findings. Doing that twice changes nothing.
with

instances as (
    select
        *,
        first(instance_id) over (partition by latest_instance_id order by registered_at, instance_id)
            as first_instance_id
    from {{ ref('int_instance_targets') }}
),

usable as materialized (
    {{ usable_days() }}
),

found as materialized (
    {{ todays_findings() }}
),

stored as materialized (
    select
        episodes.* replace (instances.latest_instance_id as instance_id),
        episodes.first_seen_dt = max(episodes.first_seen_dt) over (partition by episodes.finding_id) as is_latest,
        coalesce(instances.as_of_dt - episodes.resolved_dt <= {{ flicker_days }}, true) as is_recent
    from {{ ref('stg_finding_episodes') }} as episodes
    inner join instances using (instance_id)
),

-- A cause can be renamed, as when an instance joins a cluster or a slowdown is dated anew. Its topic then finds it.
candidates as (
    select
        found.priority,
        stored.finding_id,
        (not stored.is_recent, found.cause != stored.cause, abs(found.since_dt - stored.since_dt)) as distance
    from found
    inner join stored using (topic)
    where
        stored.is_latest
        and (
            found.cause = stored.cause
            or (
                stored.is_recent
                and found.instance_id = stored.instance_id
                and (found.kind != 'instance_slowdown' or abs(found.since_dt - stored.since_dt) <= 21)
            )
        )
    qualify row_number() over (partition by stored.finding_id order by distance, found.priority) = 1
),

known as (
    select
        priority,
        first(finding_id order by distance, finding_id) as finding_id
    from candidates
    group by priority
),

-- A new finding's id is a hash of its cause, and a longer one if that is taken.
identified as (
    select
        found.*,
        instances.as_of_dt,
        'f' || left(md5(found.cause), 6) as short_id,
        case
            when known.finding_id is not null then known.finding_id
            when
                short_id in (select stored.finding_id from stored)
                or count(*) over (partition by short_id) > 1
                then 'f' || left(md5(found.cause || instances.as_of_dt), 11)
            else short_id
        end as finding_id,
        {{ targets_hash('found.kind') }} as targets_hash
    from found
    inner join instances using (instance_id)
    left join known using (priority)
),

continued as (
    select
        identified.*,
        coalesce(stored.first_seen_dt, identified.as_of_dt) as first_seen_dt,
        greatest(stored.last_seen_dt, identified.as_of_dt) as seen_dt,
        if(stored.resolved_dt is null, stored.returned_dt, identified.as_of_dt) as returned_dt,
        stored.ack_reason,
        stored.acked_by,
        stored.acked_at,
        stored.ack_until_dt,
        stored.ack_score,
        stored.acked_at is not null
        and coalesce(stored.acked_at != stored.lapsed_ack_at, true)
        and coalesce(identified.as_of_dt < stored.ack_until_dt, true) as has_ack,
        -- What was acknowledged is the measure, unless it has been better than that for a week since.
        if(has_ack and stored.peak_score > stored.ack_score - 1, stored.ack_score, stored.peak_score) as known_score,
        coalesce(identified.score >= known_score + 1, false) as is_worse,
        if(is_worse, identified.as_of_dt, stored.worsened_dt) as worsened_dt,
        if(is_worse and has_ack, stored.acked_at, stored.lapsed_ack_at) as lapsed_ack_at,
        -- After a week below its peak, it is measured from where it is now.
        is_worse or coalesce(identified.score >= stored.peak_score + 1, true) or (
            identified.score <= stored.peak_score - 1 and identified.as_of_dt - stored.peak_dt > {{ flicker_days }}
        ) as is_new_peak,
        if(is_new_peak, identified.score, stored.peak_score) as peak_score,
        if(is_new_peak or identified.score > stored.peak_score - 1, identified.as_of_dt, stored.peak_dt) as peak_dt
    from identified
    left join stored
        on
            identified.finding_id = stored.finding_id
            and stored.is_latest
            and (stored.is_recent or (stored.end_reason = 'unobserved' and identified.since_dt <= stored.last_seen_dt))
),

not_found as (
    select * from stored
    anti join continued using (finding_id, first_seen_dt)
),

-- The evidence of a recovery can come some days after the finding has left.
absent as (
    select * from not_found
    where resolved_dt is null or (is_recent and end_reason in ('unobserved', 'gone'))
),

endings as (
    {{ episode_endings() }}
),

ended as (
    select
        not_found.*,
        endings.end_reason as new_reason,
        endings.end_detail as new_detail,
        not_found.resolved_dt is null
        or (endings.end_reason in ('recovered', 'gone') and endings.end_reason != not_found.end_reason) as ends_now
    from not_found
    left join endings using (finding_id, first_seen_dt)
),

episodes as (
    select
        continued.*,
        continued.seen_dt as last_seen_dt,
        {{ evidence_days('continued.seen_dt') }} as evidence_days,
        case
            when continued.has_ack and not continued.is_worse then 'acknowledged'
            when continued.worsened_dt >= continued.as_of_dt then 'worse'
            when continued.first_seen_dt >= continued.as_of_dt then 'new'
            else 'ongoing'
        end as state
    from continued
    inner join usable using (instance_id)
    union all by name
    select
        ended.* replace (
            if(ends_now, greatest(instances.as_of_dt, last_seen_dt), resolved_dt) as resolved_dt,
            if(ends_now, new_reason, end_reason) as end_reason,
            if(ends_now, new_detail, end_detail) as end_detail
        ),
        'resolved' as state
    from ended
    inner join instances using (instance_id)
)

select
    episodes.finding_id,
    episodes.first_seen_dt,
    episodes.last_seen_dt,
    episodes.resolved_dt,
    episodes.state,
    episodes.end_reason,
    episodes.end_detail,
    coalesce(episodes.end_reason = 'recovered', false) as is_fixed,
    episodes.worsened_dt,
    episodes.returned_dt,
    episodes.priority,
    episodes.severity,
    episodes.kind,
    instance_id,
    instances.instance_name,
    instances.engine,
    labels.team_label,
    labels.environment,
    labels.region,
    labels.cluster_label,
    episodes.subject,
    episodes.status,
    episodes.reason,
    episodes.evidence,
    episodes.action,
    episodes.query_id,
    episodes.source_table,
    episodes.since_dt,
    instances.as_of_dt,
    episodes.ack_reason,
    episodes.acked_by,
    episodes.acked_at,
    episodes.ack_until_dt,
    episodes.ack_score,
    episodes.lapsed_ack_at,
    episodes.topic,
    episodes.cause,
    episodes.measure,
    episodes.score,
    episodes.peak_score,
    episodes.peak_dt,
    episodes.targets_hash,
    episodes.evidence_days
from episodes
inner join instances using (instance_id)
left join {{ ref('dim_instance') }} as labels using (instance_id)
order by episodes.first_seen_dt, episodes.finding_id
