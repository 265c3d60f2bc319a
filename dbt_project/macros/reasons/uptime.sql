{#- The sentence of mart_uptime_slo. -#}

{% macro uptime_reason(window_days) -%}
    case
        when verdicts.samples is null then 'No health probe is on record in the last {{ window_days }} days'
        when slo_status = 'insufficient_coverage'
            then
                {{ coverage_text() }}
                || ', and a verdict needs ' || {{ number_text('uptime_min_coverage_pct') }} || '%'
        when not is_covered
            then
                {{ coverage_text() }} || ', but their ' || {{ hours_text('(verdicts.downtime_minutes / 60)') }}
                || ' of downtime already exceed the budget of ' || {{ hours_text('(verdicts.budget_minutes / 60)') }}
        when slo_status = 'breach'
            then
                {{ uptime_text() }} || ', with about ' || {{ hours_text('(verdicts.downtime_minutes / 60)') }}
                || ' down and the worst day on ' || worst_day_dt
        else {{ uptime_text() }} || ', which leaves ' || {{ number_text('remaining_pct') }} || '% of the error budget'
    end || '.'
{%- endmacro %}


{% macro uptime_text() -%}
    'Up for ' || {{ number_text('window_uptime_pct', 3) }} || '% of its probes in the last '
    || {{ count_text('ceil(expected_hours / 24)', 'day') }} || ' against a target of '
    || {{ number_text('uptime_pct', 4) }} || '%'
{%- endmacro %}


{% macro coverage_text() -%}
    'Only ' || {{ number_text('floor(coverage_pct)') }} || '% of the last '
    || {{ count_text('expected_hours', 'hour') }} || ' have a probe'
{%- endmacro %}
