{{ config(materialized='incremental', incremental_strategy='append') }}

with

snapshots as (
    select * from {{ ref('stg_query_snapshot') }}
),

-- One place to read each text that is not stored yet. On most days there is none.
wanted as (
    select
        dt,
        instance_id,
        query_id,
        text_hash
    from {{ ref('int_query_sightings') }}
    where
        text_hash is not null
        and {{ is_build_day('dt') }}
        {% if is_incremental() %}
            and text_hash not in (select stored.text_hash from {{ this }} as stored)
        {% endif %}
    qualify row_number() over (partition by text_hash order by dt, instance_id, query_id) = 1
)

select
    wanted.text_hash,
    min(snapshots.query_text) as query_text
from snapshots
inner join wanted using (dt, instance_id, query_id)
where snapshots.row_status = 'used'
group by wanted.text_hash
