{% set title_length = 80 %}
{% set start_length = 36 %}

with

texts as (
    select * from {{ ref('int_query_texts') }}
),

-- The earliest text and no last-seen day, so that this table changes only when a new query appears.
first_sightings as (
    select
        instance_id,
        query_id,
        min(first_seen_dt) as first_seen_dt,
        arg_min(text_hash, month) as text_hash
    from {{ ref('int_query_first_sightings') }}
    group by instance_id, query_id
),

queries as (
    select
        first_sightings.*,
        {{ shortened('texts.statement_text', title_length) }} as opening
    from first_sightings
    left join texts using (text_hash)
),

-- Long statements that open alike are titled by where each parts from the one most like it.
alike as (
    select distinct
        instance_id,
        opening,
        text_hash
    from queries
    where length(opening) = {{ title_length }}
    qualify count(distinct text_hash) over (partition by instance_id, opening) > 1
),

partings as (
    select
        instance_id,
        text_hash,
        opening,
        string_split(texts.statement_text, ' ') as words,
        lag(words) over in_order as earlier_words,
        lead(words) over in_order as later_words,
        greatest({{ first_difference('words', 'earlier_words') }}, {{ first_difference('words', 'later_words') }})
            as parting
    from alike
    inner join texts using (text_hash)
    window in_order as (partition by instance_id, opening order by texts.statement_text, text_hash)
),

telling_parts as (
    select
        instance_id,
        text_hash,
        left(opening, {{ start_length }}) || ' … ' || array_to_string(words[greatest(parting - 2, 2):], ' ') as telling
    from partings
),

titled as (
    select
        queries.*,
        coalesce({{ shortened('telling_parts.telling', title_length) }}, queries.opening, '(no text)') as wording,
        ' [' || {{ short_id('query_id') }} || ']' as id_tag
    from queries
    left join telling_parts using (instance_id, text_hash)
)

-- SQL Server stores the whole batch for each of its statements, so there only the id can tell them apart.
select
    titled.instance_id,
    titled.query_id,
    texts.query_text,
    titled.first_seen_dt,
    case
        when titled.opening is not null and count(*) over (partition by titled.instance_id, titled.wording) = 1
            then titled.wording
        when length(titled.wording || titled.id_tag) <= {{ title_length }} then titled.wording || titled.id_tag
        else left(titled.wording, {{ title_length - 1 }} - length(titled.id_tag)) || '…' || titled.id_tag
    end as title
from titled
left join texts using (text_hash)
