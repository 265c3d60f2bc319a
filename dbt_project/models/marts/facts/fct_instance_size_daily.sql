{{ config(materialized='incremental', incremental_strategy='replace_days') }}

{% set listed_tables_limit = 200 %}

with

snapshots as (
    select
        *,
        row_status = 'used' as is_used
    from {{ ref('stg_size_snapshot') }}
    where row_status != 'duplicate' and {{ is_build_day('dt') }}
    qualify captured_at = max(captured_at) filter (where is_used) over (partition by instance_id, dt)
)

-- The volume's values are repeated on every row of a batch: take one, never their sum.
select
    instance_id,
    dt,
    {{ capped_bigint('sum(cast(data_bytes as hugeint) + index_bytes) filter (where is_used)') }} as total_bytes,
    count(*) filter (where is_used) as objects,
    max(volume_total_bytes) as volume_total_bytes,
    min(volume_available_bytes) as volume_available_bytes,
    max(max_bytes) as max_bytes,
    captured_at,
    not bool_and(is_used) or count(*) >= {{ listed_tables_limit }} or total_bytes = {{ max_bigint() }}
        as is_lower_bound
from snapshots
group by instance_id, dt, captured_at
