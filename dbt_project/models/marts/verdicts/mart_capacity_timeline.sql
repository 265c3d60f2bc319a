{% set days_ahead = 90 %}

with

forecasts as (
    select * from {{ ref('mart_capacity_forecast') }}
),

observed as (
    select
        instance_id,
        dt,
        used_bytes as observed_bytes,
        limit_bytes
    from {{ ref('int_capacity_days') }}
),

-- The forecast starts on the last observed day, so that the two lines meet.
days_ahead as (
    select
        *,
        unnest(generate_series(0, as_of_dt - measured_dt + {{ days_ahead }})) as days
    from forecasts
    where not learning
),

{% set paces = {
    'forecast_bytes': 'slope_bytes_per_day',
    'forecast_low_bytes': 'slope_low_bytes_per_day',
    'forecast_high_bytes': 'greatest(slope_high_bytes_per_day, recent_slope_bytes_per_day)',
} %}

projected as (
    select
        instance_id,
        {% for column, pace in paces.items() %}
            {{ capped_bigint('greatest(current_bytes + days * ' ~ pace ~ ', 0)') }} as {{ column }},
        {% endfor %}
        measured_dt + cast(days as integer) as dt
    from days_ahead
)

select
    instance_id,
    forecasts.instance_name,
    forecasts.engine,
    dt,
    observed.observed_bytes,
    projected.forecast_bytes,
    projected.forecast_low_bytes,
    projected.forecast_high_bytes,
    coalesce(observed.limit_bytes, forecasts.limit_bytes) as limit_bytes
from observed
full join projected using (instance_id, dt)
inner join forecasts using (instance_id)
