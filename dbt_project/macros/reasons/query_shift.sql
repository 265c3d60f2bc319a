{#- The sentences of mart_query_shift and mart_query_traffic. -#}

{% macro query_shift_reason() -%}
    concat(
        'Mean latency ', if(shape = 'step', 'stepped ', 'crept '), if(direction = 1, 'up', 'down'),
        ' from ', {{ duration_text('before_avg_ms') }}, ' to ', {{ duration_text('after_avg_ms') }},
        ' (' || {{ number_text('latency_ratio', 2) }} || '×)',
        if(shape = 'step', ' at ' || {{ hour_text('onset_at') }}, ' from about ' || cast(onset_at as date)),
        case
            when is_query_gone then ' and stayed there until the query last ran, on ' || cast(ended_at as date)
            when ended_at is not null then ' and was back on ' || cast(ended_at as date)
            when current_avg_ms not between after_avg_ms / 1.2 and after_avg_ms * 1.2
                then ' and is now ' || {{ duration_text('current_avg_ms') }}
            else ' and is still there'
        end,
        ', which ', if(is_in_force, 'has ', ''), if(direction = 1, 'cost ', 'saved '),
        {{ duration_text('abs(extra_time_ms)') }},
        coalesce(
            '; the first suspect is ' || suspects[1] || ' (a correlation, not proof of cause)',
            '; nothing that DBTower records changed near the onset'
        ),
        '.'
    )
{%- endmacro %}


{% macro query_traffic_reason() -%}
    if(
        kind = 'new_query',
        'It was first seen on ' || since_dt || ' and takes ' || {{ number_text('share_pct') }}
        || '% of the instance''s query time: ' || {{ duration_text('extra_ms_per_day') }} || ' a day over '
        || {{ count_text('round(calls_per_day)', 'call') }},
        'Calls rose from ' || {{ number_text('round(before_calls_per_day)') }} || ' to '
        || {{ number_text('round(calls_per_day)') }} || ' a day (' || {{ number_text('calls_ratio') }} || '×) on '
        || since_dt || ' and have stayed there, which costs ' || {{ duration_text('extra_ms_per_day') }} || ' a day'
    ) || '.'
{%- endmacro %}
