{% macro capacity_findings() -%}
    select
        instance_id,
        'capacity' as kind,
        'mart_capacity_forecast' as source_table,
        case
            when limit_source = 'volume' then 'Volume'
            when limit_source in ('autoextend', 'data_files') then 'Data files'
            else 'Table size'
        end as subject,
        case
            when risk_flag in ('exceeded', 'd30', 'd90', 'nearly_full') then risk_flag
            when is_accelerating then 'accelerating'
            else 'rising'
        end as status,
        reason,
        {{ capacity_finding_words() }},
        since_dt,
        case
            when risk_flag = 'exceeded' or is_nearly_full then 11
            -- An instance's first days are often its first load.
            when risk_flag = 'd30' then if(learning and days_observed < 5, 30.5, 11)
            when is_accelerating then 21
            when risk_flag = 'd90' then 26
            else 30.5
        end as tier,
        -coalesce(days_to_threshold, days_to_threshold_earliest, 1e6) as weight,
        case status when 'exceeded' then 2 when 'd30' then 1 when 'accelerating' then 1 else 0 end as step,
        case
            when status in ('exceeded', 'nearly_full') then used_pct
            when status in ('d30', 'd90') then 1 / greatest(days_to_threshold, 7)
            when status = 'accelerating' then slope_bytes_per_day
        end as measure,
        if(status in ('exceeded', 'nearly_full'), 1.1, 2) as worse_ratio
    from {{ ref('mart_capacity_forecast') }}
    where risk_flag in ('exceeded', 'd30', 'd90', 'nearly_full') or is_accelerating or is_rising_fast
{%- endmacro %}


{% macro capacity_finding_words() -%}
    if(
        limit_bytes is null,
        {{ bytes_text('slope_bytes_per_day') }} || ' a day',
        concat(
            {{ number_text('used_pct') }} || '% used',
            if(
                risk_flag in ('d30', 'd90'),
                ', ' || {{ count_text('round(nullif(days_to_threshold, 0))', 'day') }} || ' left',
                ''
            )
        )
    ) as evidence,
    case
        when limit_bytes is null
            then 'Check the free disk space and whether the growth is meant. Set a capacity target to get a date.'
        when status = 'rising' then 'Check that this load is meant, and that it will end before the space does.'
        else 'Add space, or purge or archive what is growing.'
    end as action
{%- endmacro %}
