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
        coalesce(
            {{ hours_text("if(full_status = 'ok', log_gap_hours, gap_hours)") }} || ' old', 'none on record'
        ) as evidence,
        'Find the cause in DBTower''s backup history, then take a backup and verify it.' as action,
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
        {{ number_text('used_pct') }} || '% used' || coalesce(
            ', ' || {{ count_text('round(nullif(days_to_threshold, 0))', 'day') }} || ' left', ''
        ) as evidence,
        'Add space, or purge or archive what is growing.' as action,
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
        if(
            slo_status = 'insufficient_coverage',
            {{ number_text('coverage_pct') }} || '% of hours probed',
            {{ number_text('window_uptime_pct', 3) }} || '% up, target ' || {{ number_text('target_pct', 4) }} || '%'
        ) as evidence,
        if(
            slo_status = 'insufficient_coverage',
            'Check that DBTower is probing it and that no day is held.',
            'Review the outages, and put off work that needs downtime.'
        ) as action,
        case slo_status when 'breach' then 12 when 'at_risk' then 25 else 30 end as tier,
        -coalesce(error_budget_remaining_pct, coverage_pct) as weight
    from {{ ref('mart_uptime_slo') }}
    where slo_status != 'meets' and expected_hours > 0
),

plans as (
    select
        instance_id,
        query_id,
        'plan_regression' as kind,
        'mart_plan_regression' as source_table,
        verdict as status,
        reason,
        {{ duration_text('before_avg_ms') }} || ' to ' || {{ duration_text('after_avg_ms') }} as evidence,
        'Compare the two plans, then refresh statistics or restore the earlier plan.' as action,
        22 as tier,
        (after_avg_ms - before_avg_ms) * after_calls as weight
    from {{ ref('mart_plan_regression') }}
    where verdict = 'REGRESSED' and is_latest_flip and {{ is_in_last_days('flip_dt', recent_days) }}
),

-- A query that a plan already explains is one thing to look at, not two.
slower_queries as (
    select
        instance_id,
        query_id,
        'query_regression' as kind,
        'mart_query_regression' as source_table,
        'slower' as status,
        reason,
        {{ duration_text('prior_avg_latency_ms') }} || ' to '
        || {{ duration_text('recent_avg_latency_ms') }} as evidence,
        'Look at its plan, and at what was released or loaded this week.' as action,
        23 as tier,
        extra_time_ms as weight
    from {{ ref('mart_query_regression') }}
    anti join plans using (instance_id, query_id)
    where is_regression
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
        'changed on ' || change_dt as evidence,
        'Confirm that the change was meant, and test whether undoing it helps.' as action,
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
        coalesce({{ bytes_text('reclaimable_bytes') }} || ' to gain', 'size unknown') as evidence,
        'Save its definition, hide or disable it where the engine allows, and drop it if nothing suffers.' as action,
        31 as tier,
        coalesce(reclaimable_bytes, 0) as weight
    from {{ ref('mart_index_verdict') }}
    where verdict = 'candidate_unused'
),

findings as (
    select * from backups
    {% for verdict in ['capacity', 'availability', 'plans', 'slower_queries', 'config_changes', 'indexes'] %}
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
    coalesce(findings.subject, {{ shortened("regexp_replace(queries.query_text, '\\s+', ' ', 'g')", 120) }}, query_id)
        as subject,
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
