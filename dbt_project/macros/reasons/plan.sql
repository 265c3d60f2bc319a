{#- The sentence of mart_plan_regression. -#}

{% macro plan_reason() -%}
    concat(
        'The plan changed on ' || flip_dt,
        case
            when verdict = 'AMBIGUOUS'
                then ', within 3 days of another change of this query''s plan, so the two cannot be told apart'
            when is_unfinished
                then concat(
                    ', and the 3 days after it are not over', '; so far latency went ' || {{ plan_latency_text() }}
                )
            when verdict = 'PENDING'
                then
                    ', but ' || {{ count_text('before_calls', 'call') }} || ' before and '
                    || {{ number_text('after_calls') }} || ' after are too few to judge: each side needs '
                    || {{ number_text('plan_min_calls') }}
            when verdict = 'REGRESSED'
                then concat(
                    ', and latency rose ' || {{ plan_latency_text() }},
                    ' (' || {{ number_text('latency_ratio', 2) }} || '×)',
                    if(is_back, ', but it has since come back', ''),
                    if(is_back and is_over is not true, ' to ' || {{ duration_text('later_avg_ms') }}, '')
                )
            when verdict = 'IMPROVED' then ', and latency fell ' || {{ plan_latency_text() }}
            else ', and latency stayed close, going ' || {{ plan_latency_text() }}
        end,
        '.'
    )
{%- endmacro %}


{% macro plan_latency_text() -%}
    'from ' || {{ duration_text('before_avg_ms') }} || ' to ' || {{ duration_text('after_avg_ms') }}
{%- endmacro %}
