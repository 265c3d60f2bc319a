{% set recent_days = 30 %}

with

instances as (
    select * from {{ ref('int_instance_targets') }}
),

queries as (
    select * from {{ ref('dim_query') }}
),

-- Each finding has a `tier`: the 10s are critical, the 20s warnings, the 30s notices. Within a tier, the
-- larger `weight` comes first.
backups as (
    select
        instance_id,
        'backup' as kind,
        'mart_backup_rpo' as source_table,
        if(full_status = 'ok', 'Log backup', 'Full backup') as subject,
        rpo_status as status,
        reason,
        {{ backup_finding_words() }},
        if(full_status = 'ok', 20, 10) as tier,
        coalesce(if(full_status = 'ok', log_gap_hours / log_allowed_gap_hours, gap_hours / allowed_gap_hours), 1e9)
            as weight
    from {{ ref('mart_backup_rpo') }}
    -- A new instance's first backup may not be due yet.
    where
        (full_status != 'ok' and watched_hours > allowed_gap_hours)
        or (full_status = 'ok' and log_status != 'ok' and watched_hours > log_allowed_gap_hours)
),

capacity as (
    select
        instance_id,
        'capacity' as kind,
        'mart_capacity_forecast' as source_table,
        case limit_source when 'volume' then 'Volume' when 'autoextend' then 'Data files' else 'Table size' end
            as subject,
        if(risk_flag in ('exceeded', 'd30', 'd90'), risk_flag, 'accelerating') as status,
        reason,
        {{ capacity_finding_words() }},
        case when risk_flag in ('exceeded', 'd30') then 11 when is_accelerating then 21 else 26 end as tier,
        -coalesce(days_to_threshold, days_to_threshold_earliest) as weight
    from {{ ref('mart_capacity_forecast') }}
    where risk_flag in ('exceeded', 'd30', 'd90') or is_accelerating
),

availability as (
    select
        instance_id,
        'availability' as kind,
        'mart_uptime_slo' as source_table,
        'Uptime' as subject,
        slo_status as status,
        reason,
        {{ availability_finding_words() }},
        case slo_status when 'breach' then 12 when 'at_risk' then 25 else 30 end as tier,
        -coalesce(error_budget_remaining_pct, coverage_pct) as weight
    from {{ ref('mart_uptime_slo') }}
    where slo_status != 'meets' and expected_hours > 0
),

slowdowns as materialized (
    select * from {{ ref('mart_query_shift') }}
    where is_slower and is_in_force
),

-- An old flip stays listed while the step that it began does.
plans as (
    select
        instance_id,
        query_id,
        'plan_regression' as kind,
        'mart_plan_regression' as source_table,
        verdict as status,
        reason,
        {{ plan_regression_finding_words() }},
        22 as tier,
        (after_avg_ms - before_avg_ms) * after_calls / 3 as weight
    from {{ ref('mart_plan_regression') }} as flips
    inner join instances using (instance_id)
    where
        is_in_force
        and weight >= 1000 * instances.query_min_extra_seconds
        and ({{ is_in_last_days('flip_dt', recent_days) }} or exists (
            select 1 from slowdowns
            where
                slowdowns.instance_id = flips.instance_id
                and slowdowns.query_id = flips.query_id
                and abs(date_diff('hour', slowdowns.onset_at, flips.flipped_at)) <= 24
        ))
),

-- A query that a plan already explains is one thing to look at, not two.
unexplained as (
    select
        *,
        -- The cost up to the level at which a later slowdown began, since that one is listed too.
        lead(before_avg_ms) over (partition by instance_id, query_id order by onset_at) as next_avg_ms,
        extra_ms_per_day * if(
            next_avg_ms < current_avg_ms and before_avg_ms < current_avg_ms,
            greatest(next_avg_ms - before_avg_ms, 0) / (current_avg_ms - before_avg_ms),
            1
        ) as own_ms_per_day
    from slowdowns
    anti join plans using (instance_id, query_id)
),

crowds as (
    select
        instance_id,
        instance_onset_at,
        count(distinct query_id) as query_count,
        median(latency_ratio) as usual_ratio,
        first(shape order by onset_at != instance_onset_at, shape) as shape,
        first(suspects order by onset_at != instance_onset_at, extra_ms_per_day desc, query_id asc, onset_at asc)
            as suspects,
        list({{ worst_query_text() }} order by extra_ms_per_day desc, query_id asc, onset_at asc)[:3] as worst,
        sum(own_ms_per_day order by query_id, onset_at) as daily_ms
    from unexplained
    left join queries using (instance_id, query_id)
    where instance_onset_at is not null
    group by instance_id, instance_onset_at
    -- Once most have recovered, the few that have not are listed by themselves.
    having query_count >= 3
),

slower_instances as (
    select
        instance_id,
        'instance_slowdown' as kind,
        'mart_query_shift' as source_table,
        crowds.query_count || ' queries since ' || cast(instance_onset_at as date) as subject,
        'slower' as status,
        {{ instance_slowdown_reason() }} as reason,
        {{ instance_slowdown_finding_words() }},
        21.5 as tier,
        crowds.daily_ms as weight
    from crowds
    inner join instances using (instance_id)
    where weight >= 1000 * instances.query_min_extra_seconds
),

-- Of several slowdowns of one query, the largest speaks for it.
slower_queries as (
    select
        instance_id,
        query_id,
        'query_regression' as kind,
        'mart_query_shift' as source_table,
        'slower' as status,
        reason,
        {{ query_regression_finding_words() }},
        23 as tier,
        extra_ms_per_day as weight
    from unexplained
    anti join crowds using (instance_id, instance_onset_at)
    inner join instances using (instance_id)
    where weight >= 1000 * instances.query_min_extra_seconds
    qualify row_number() over (
        partition by instance_id, query_id order by after_avg_ms - before_avg_ms desc, onset_at desc
    ) = 1
),

traffic as (
    select
        instance_id,
        query_id,
        kind,
        'mart_query_traffic' as source_table,
        if(kind = 'new_query', 'new', 'surge') as status,
        reason,
        {{ traffic_finding_words() }},
        23.5 as tier,
        extra_ms_per_day as weight
    from {{ ref('mart_query_traffic') }}
    inner join instances using (instance_id)
    where weight >= 1000 * instances.query_min_extra_seconds
),

-- Parameters changed together share their evidence.
config_changes as (
    select
        instance_id,
        'config_impact' as kind,
        'mart_config_impact' as source_table,
        min(change_key) || coalesce(' and ' || nullif(count(*) - 1, 0) || ' more', '') as subject,
        correlation as status,
        arg_min(reason, change_key) as reason,
        {{ config_impact_finding_words() }},
        24 as tier,
        epoch(changed_at) as weight
    from {{ ref('mart_config_impact') }}
    where
        correlation in ('followed_by_regression', 'followed_by_latency_rise', 'followed_by_size_growth')
        and is_latest_change
        and {{ is_in_last_days('change_dt', recent_days) }}
    group by instance_id, change_dt, changed_at, correlation
),

indexes as (
    select
        instance_id,
        'unused_index' as kind,
        'mart_index_verdict' as source_table,
        table_name || '.' || index_name as subject,
        verdict as status,
        reason,
        {{ unused_index_finding_words() }},
        31 as tier,
        coalesce(reclaimable_bytes, 0) as weight
    from {{ ref('mart_index_verdict') }}
    where verdict = 'candidate_unused'
),

findings as (
    select * from backups
    {% for verdict in [
        'capacity', 'availability', 'slower_instances', 'plans', 'slower_queries', 'traffic', 'config_changes', 'indexes'
    ] %}
        union all by name
        select * from {{ verdict }}
    {% endfor %}
)

select
    row_number() over (
        order by findings.tier asc, findings.weight desc, instance_id asc, findings.subject asc, query_id asc
    ) as priority,
    case when findings.tier < 20 then 'critical' when findings.tier < 30 then 'warning' else 'notice' end as severity,
    findings.kind,
    instance_id,
    instances.instance_name,
    instances.engine,
    coalesce(findings.subject, {{ query_start('queries.query_text', 120) }}, query_id) as subject,
    findings.status,
    findings.reason,
    findings.evidence,
    findings.action,
    query_id,
    findings.source_table,
    instances.as_of_dt
from findings
inner join instances using (instance_id)
left join queries using (instance_id, query_id)
where instances.is_current or findings.kind = 'backup'
order by priority
