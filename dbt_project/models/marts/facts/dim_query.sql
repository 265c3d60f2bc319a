with

texts as (
    select * from {{ ref('int_query_texts') }}
),

-- The earliest text and no last-seen day, so that this table changes only when a new query appears.
queries as (
    select
        instance_id,
        query_id,
        min(first_seen_dt) as first_seen_dt,
        arg_min(text_hash, month) as text_hash
    from {{ ref('int_query_first_sightings') }}
    group by instance_id, query_id
)

select
    queries.instance_id,
    queries.query_id,
    texts.query_text,
    queries.first_seen_dt
from queries
left join texts using (text_hash)
