{% macro availability_findings() -%}
    with

    objectives as (
        select
            *,
            -- A restart at midnight is no finding. An outage that goes on is one, whatever budget is left.
            coalesce(down_since_at <= as_of_dt + 1 - interval 30 minute, false) as is_down,
            if(is_down and slo_status != 'breach', 'down', slo_status) as status
        from {{ ref('mart_uptime_slo') }}
    )

    select
        instance_id,
        'availability' as kind,
        'mart_uptime_slo' as source_table,
        'Uptime' as subject,
        status,
        reason,
        {{ availability_finding_words() }},
        if(status = 'down', cast(down_since_at as date), since_dt) as since_dt,
        case status when 'breach' then 12 when 'down' then 20.2 when 'at_risk' then 25 else 30 end as tier,
        -coalesce(error_budget_remaining_pct, coverage_pct) as weight,
        if(status = 'insufficient_coverage', 'coverage', 'availability') as topic,
        if(is_down, 1, 0) as step,
        case when status in ('breach', 'at_risk') and not is_down then downtime_minutes end as measure
    from objectives
    where
        status in ('breach', 'down', 'at_risk')
        or (status = 'insufficient_coverage' and expected_hours > 0 and instance_id not in (
            -- Probes that have stopped are a finding of their own.
            select instance_id from {{ ref('mart_collection') }}
            where table_name = 'health_sample' and status in ('stopped', 'never_sent')
        ))
{%- endmacro %}


{% macro availability_finding_words() -%}
    case
        when is_down then 'down since ' || {{ hour_text('down_since_at') }}
        when status = 'insufficient_coverage' then {{ number_text('coverage_pct') }} || '% of the time probed'
        -- Rounded down, so that a missed target never reads as met.
        else
            {{ number_text('floor(round(window_uptime_pct * 1000, 4)) / 1000', 3) }} || '% up, target '
            || {{ number_text('target_pct', 4) }} || '%'
    end as evidence,
    case
        when is_down
            then 'Check that it is up again and that DBTower can log in. If it is retired, switch its collection off.'
        when status = 'insufficient_coverage' then 'Check that DBTower is probing it and that no day is held.'
        else
            'Review the outages in fct_outage, and put off work that needs downtime. '
            || 'If they were planned, list their windows under maintenance in the targets file.'
    end as action
{%- endmacro %}
