{#- The archived waits, less duplicates, each with its instance's engine. -#}
{% macro wait_samples() -%}
    select
        waits.*,
        coverage.engine,
        waits.row_status = 'used' as is_usable,
        coalesce(coverage.is_gauge, false) as is_gauge
    from {{ ref('stg_wait_event_snapshot') }} as waits
    left join (
        select instance_id, dt, engine, engine in ('POSTGRESQL', 'MONGODB') as is_gauge
        from {{ ref('stg_coverage') }}
        where table_name = 'wait_event_snapshot'
    ) as coverage using (instance_id, dt)
    where not waits.is_duplicate
{%- endmacro %}


{#- The steps that the hourly and the daily wait facts open with: coverage, batches and paces. -#}
{% macro wait_pace_steps() -%}
{%- set default_tick_seconds = 300 -%}
coverage as (
    select * from {{ ref('fct_coverage_daily') }}
    where {{ is_build_day('dt') }}
),

batches as (
    select * from {{ ref('int_wait_batches') }}
    where {{ is_build_day('dt') }}
),

-- The collector's pace is a setting of DBTower's. The fleet's short gaps show it, and the long ones are silence.
paces as (
    select
        dt,
        coalesce(quantile_disc(gap_seconds, 0.1), {{ default_tick_seconds }}) as tick_seconds
    from batches
    group by dt
)
{%- endmacro %}
