{#- The steps that the hourly and the daily wait facts open with: coverage, snapshots, batches and paces. -#}
{% macro wait_sample_steps() -%}
{%- set default_tick_seconds = 300 -%}
coverage as (
    select * from {{ ref('stg_coverage') }}
),

snapshots as not materialized (
    select
        waits.*,
        coverage.engine,
        waits.row_status = 'used' as is_usable,
        coalesce(coverage.engine in ('POSTGRESQL', 'MONGODB'), false) as is_gauge
    from {{ ref('stg_wait_event_snapshot') }} as waits
    left join coverage
        on
            waits.instance_id = coverage.instance_id
            and waits.dt = coverage.dt
            and coverage.table_name = 'wait_event_snapshot'
    where not waits.is_duplicate
),

batches as (
    select
        instance_id,
        dt,
        captured_at,
        epoch(captured_at - lag(captured_at) over (partition by instance_id, dt order by captured_at))
            as gap_seconds
    from snapshots
    where is_usable and {{ is_build_day('dt') }}
    group by instance_id, dt, captured_at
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
