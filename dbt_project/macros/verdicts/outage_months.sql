{#- fct_outage under each instance's latest id, cut at the ends of the UTC months. -#}
{% macro outages_by_month() -%}
    select
        instance_id,
        cast(month as date) as month,
        outage_started_at,
        is_planned,
        greatest(outages.started_at, month) as started_at,
        least(outages.ended_at, month + interval 1 month) as ended_at,
        epoch_us(least(outages.ended_at, month + interval 1 month) - greatest(outages.started_at, month)) / 60e6
            as minutes
    from (
        select *, unnest(range(date_trunc('month', started_at), ended_at, interval 1 month)) as month
        from {{ across_registrations(ref('fct_outage')) }}
    ) as outages
{%- endmacro %}
