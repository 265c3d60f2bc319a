{#- The sentence of mart_uptime_monthly. Uptime is rounded down, so that a missed target never reads as met. -#}

{% macro monthly_uptime_reason() -%}
    {%- set month_name = "strftime(month, '%B %Y') || if(minutes_to_come > 0, ' so far', '')" -%}
    concat(
        case
            when observed_minutes is null then 'No health probe is on record for ' || {{ month_name }}
            when not is_covered
                then 'Only ' || {{ number_text('floor(covered_pct)') }} || '% of ' || {{ month_name }} || ' was probed'
            else
                'Up for ' || {{ number_text('floor(round(measured_pct * 1000, 4)) / 1000', 3) }} || '% of '
                || {{ month_name }} || ' against a target of ' || {{ number_text('verdicts.uptime_pct', 4) }} || '%'
        end,
        case
            when observed_minutes is not null and slo_status = 'insufficient_coverage'
                then ', and a verdict needs ' || {{ number_text('uptime_min_coverage_pct') }} || '%'
        end,
        case
            when outage_count > 0
                then
                    '; it was down for ' || {{ hours_text('(unplanned_minutes / 60)') }} || ' in '
                    || {{ count_text('outage_count', 'outage') }} || ', and the month allows '
                    || {{ hours_text('(allowed_minutes / 60)') }}
        end,
        '; the budget ran out on ' || since_dt,
        case
            when excused_minutes > 0
                then '; planned downtime of ' || {{ hours_text('(excused_minutes / 60)') }} || ' is not counted'
        end,
        case
            when is_covered and covered_pct < 99
                then '; ' || {{ number_text('100 - covered_pct') }} || '% of the time is unknown'
        end,
        case when from_at > month then '; it was registered on ' || cast(from_at as date) end,
        case
            when due_until_at < month + interval 1 month
                then '; it was deleted, and last seen on ' || cast(due_until_at - interval 1 second as date)
        end,
        case when not collection_enabled and not is_retired and not is_covered then '; its collection is off now' end,
        '.'
    )
{%- endmacro %}
