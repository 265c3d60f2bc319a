{#- The sentence of mart_capacity_forecast. -#}

{% macro capacity_reason() -%}
    case
        when days_observed = 0
            then 'No size was collected in the last ' || {{ count_text('capacity_window_days', 'day') }}
        else concat(
            format(
                {{ capacity_level_template() }},
                {{ bytes_text('current_bytes') }},
                coalesce({{ bytes_text('limit_bytes') }}, ''),
                coalesce({{ bytes_text('headroom_bytes') }}, '')
            ),
            if(days_since_measured > 0, ' (last measured ' || measured_dt || ')', ''),
            case risk_flag
                when 'exceeded' then ', so no room is left'
                when 'learning'
                    then
                        ', but a trend needs ' || {{ count_text('capacity_min_days', 'day') }}
                        || ' of sizes and has ' || days_observed
                when 'stable_or_shrinking' then ', with no upward trend over ' || days_observed || ' days'
                when 'growth_only'
                    then ' and grow by ' || {{ bytes_text('slope_bytes_per_day') }} || ' a day, with no known limit'
                else
                    ', and at ' || {{ bytes_text('slope_bytes_per_day') }} || ' a day the limit is '
                    || if(threshold_dt is null, 'over ten years', {{ count_text('round(days_to_threshold)', 'day') }})
                    || ' away'
            end,
            case
                when is_accelerating
                    then
                        ', though the last two weeks'' ' || {{ bytes_text('recent_slope_bytes_per_day') }}
                        || ' a day would reach the limit in ' || {{ count_text('round(days_at_recent_pace)', 'day') }}
            end,
            case
                when is_accelerating or risk_flag not in ('learning', 'stable_or_shrinking')
                    then '; among tables, most growth was in ' || growth_drivers
            end
        )
    end || '.'
{%- endmacro %}


{% macro capacity_level_template() -%}
    case limit_source
        when 'target' then 'Tables take {0} of the {1} target'
        when 'volume' then 'The volume has {2} free of {1}'
        when 'autoextend' then 'Data files take {0} of their {1} autoextend ceiling'
        else 'Tables take {0}'
    end
{%- endmacro %}
