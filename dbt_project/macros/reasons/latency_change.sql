{#- The sentence of mart_query_regression and mart_query_quarterly. -#}

{% macro latency_change_reason(recent, prior) -%}
    concat(
        'Mean latency went from ', {{ duration_text('prior_avg_latency_ms') }}, ' in ', {{ prior }},
        ' to ', {{ duration_text('recent_avg_latency_ms') }}, ' in ', {{ recent }},
        format(' ({:+.1f}%)', increase_pct + 0),
        case
            when verdict = 'regression'
                then format(', which cost {} more over {:,} calls', {{ duration_text('extra_time_ms') }}, recent_calls)
            when shift_at is not null then ', but these means hide a shift'
            when verdict = 'within_noise'
                then format(', but it varies by {} from day to day anyway', {{ duration_text('noise_ms') }})
            when verdict = 'noise_unknown' then ', but the earlier days are too few to tell that from noise'
            when verdict = 'small_rise' then ', too little to count as a regression'
            else ', so it is no slower'
        end,
        case
            when shift_at is not null then concat(
                ': it ', if(shift_shape = 'step', 'stepped up', 'crept up'),
                ' ' || {{ number_text('shift_ratio', 2) }} || '×',
                if(shift_shape = 'step', ' on ', ' from about '), cast(shift_at as date),
                ', until ' || cast(shift_ended_at as date)
            )
        end,
        '.'
    )
{%- endmacro %}
