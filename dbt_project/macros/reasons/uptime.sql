{#- The sentence of mart_uptime_slo. -#}

{% macro uptime_reason(window_days) -%}
    concat(
        case
            when verdicts.samples is null then 'No health probe is on record in the last {{ window_days }} days'
            when slo_status = 'insufficient_coverage' and is_covered
                then 'It has not been probed since ' || silent_since_dt || ', so its uptime is unknown'
            when slo_status = 'insufficient_coverage'
                then
                    {{ coverage_text() }}
                    || ', and a verdict needs ' || {{ number_text('uptime_min_coverage_pct') }} || '%'
            when not is_covered
                then
                    {{ coverage_text() }} || ', but ' || {{ hours_text('(verdicts.downtime_minutes / 60)') }}
                    || ' of downtime already exceed the budget of '
                    || {{ hours_text('(verdicts.budget_minutes / 60)') }}
            when slo_status = 'breach'
                then
                    {{ uptime_text() }} || ', with ' || {{ hours_text('(verdicts.downtime_minutes / 60)') }}
                    || ' down and the worst day on ' || worst_day_dt
            else
                {{ uptime_text() }} || ', which leaves ' || {{ number_text('remaining_pct') }}
                || '% of the error budget'
        end,
        case slo_status
            when 'breach' then '; the budget has been spent since ' || onsets.since_dt
            when 'at_risk' then '; it has been at risk since ' || onsets.since_dt
        end,
        case
            when planned_minutes > 0
                then '; planned downtime of ' || {{ hours_text('(planned_minutes / 60)') }} || ' is not counted'
        end,
        case
            when slo_status != 'insufficient_coverage' and is_covered and verdicts.coverage_pct < 99
                then '; ' || {{ number_text('100 - verdicts.coverage_pct') }} || '% of the time is unknown'
        end,
        '; it is still down, since ' || {{ hour_text('down_since_at') }},
        '.'
    )
{%- endmacro %}


{#- Rounded down, as in the report's cells, so that a missed target never reads as met. -#}
{% macro uptime_text() -%}
    'Up for ' || {{ number_text('floor(round(verdicts.window_uptime_pct * 1000, 4)) / 1000', 3) }} || '% of the last '
    || {{ count_text('ceil(expected_hours / 24)', 'day') }} || ' against a target of '
    || {{ number_text('uptime_pct', 4) }} || '%'
{%- endmacro %}


{% macro coverage_text() -%}
    'Only ' || {{ number_text('floor(verdicts.coverage_pct)') }} || '% of the last '
    || {{ count_text('expected_hours', 'hour') }} || ' were probed'
{%- endmacro %}
