{#- Each fact's keys, and its amounts with the limit at which a day's sum stops. -#}
{% set facts = {
    'query': (
        'instance_id, query_id',
        {'delta_calls': max_bigint(), 'delta_total_time_ms': max_ms(), 'observed_seconds': max_bigint()},
    ),
    'wait_event': (
        'instance_id, event_name, category',
        {'delta_count': max_bigint(), 'delta_ms': max_ms(), 'sessions_seen': max_bigint()},
    ),
    'uptime': (
        'instance_id',
        {'samples': max_bigint(), 'up_samples': max_bigint(), 'observed_seconds': 86400, 'down_seconds': 86400},
    ),
} %}

with

{% for fact, (keys, amounts) in facts.items() %}
    {{ fact }}_hours as (
        select
            {{ keys }},
            {% for amount, limit in amounts.items() %}
                if(sum({{ amount }}) > {{ limit }}, {{ limit }}, sum({{ amount }})) as {{ amount }},
            {% endfor %}
            dt
        from {{ ref('fct_' ~ fact ~ '_hourly') }}
        where {{ is_build_day('dt') }}
        group by {{ keys }}, dt
    ),

    {{ fact }}_days as (
        select * from {{ ref('fct_' ~ fact ~ '_daily') }}
        where {{ is_build_day('dt') }}
    ){% if not loop.last %},{% endif %}
{% endfor %}

-- Seconds of uptime are floats, so they may differ in their last digits.
{% for fact, (keys, amounts) in facts.items() %}
    select
        'fct_{{ fact }}_hourly' as fact,
        instance_id,
        dt
    from {{ fact }}_hours as hours
    full join {{ fact }}_days as days using ({{ keys }}, dt)
    where
        {% for amount in amounts %}
            (hours.{{ amount }} is null) != (days.{{ amount }} is null)
            or abs(hours.{{ amount }} - days.{{ amount }}) > 1e-5
            {% if not loop.last %}or{% endif %}
        {% endfor %}
    {% if not loop.last %}union all{% endif %}
{% endfor %}
