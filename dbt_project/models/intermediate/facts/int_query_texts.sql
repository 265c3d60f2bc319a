{{ config(materialized='incremental', incremental_strategy='append') }}

select
    text_hash,
    min(query_text) as query_text
from {{ ref('int_query_sightings') }}
where
    text_hash is not null
    and {{ is_build_day('dt') }}
    {% if is_incremental() %}
        and text_hash not in (select stored.text_hash from {{ this }} as stored)
    {% endif %}
group by text_hash
