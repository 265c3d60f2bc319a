{% set title_length = 80 %}
{% set start_length = 36 %}
{% set normalized = '(?i)^[( ]*(select|insert|update|delete|merge|with|values|table)' %}

with

masked as (
    select * from {{ ref('int_masked_texts') }}
),

-- The earliest text and no last-seen day, so that this table changes only when a new query appears.
queries as (
    select
        first_texts.*,
        masked.statement_hash,
        {{ shortened('masked.statement_text', title_length) }} as opening
    from ({{ first_texts() }}) as first_texts
    left join masked using (text_hash, engine)
),

-- Long statements that open alike are titled by where each parts from the one most like it.
alike as (
    select
        instance_id,
        engine,
        opening,
        statement_hash,
        min(text_hash) as text_hash
    from queries
    where length(opening) = {{ title_length }}
    group by instance_id, engine, opening, statement_hash
    qualify count(*) over (partition by instance_id, opening) > 1
),

partings as (
    select
        instance_id,
        alike.statement_hash,
        opening,
        string_split(masked.statement_text, ' ') as words,
        lag(words) over in_order as earlier_words,
        lead(words) over in_order as later_words,
        greatest({{ first_difference('words', 'earlier_words') }}, {{ first_difference('words', 'later_words') }})
            as parting
    from alike
    inner join masked using (text_hash, engine)
    window in_order as (partition by instance_id, opening order by masked.statement_text)
),

telling_parts as (
    select
        instance_id,
        statement_hash,
        left(opening, {{ start_length }}) || ' … ' || array_to_string(words[greatest(parting - 2, 2):], ' ') as telling
    from partings
),

titled as (
    select
        queries.*,
        coalesce({{ shortened('telling_parts.telling', title_length) }}, queries.opening, '(no text)') as wording,
        ' [' || {{ short_id('query_id') }} || ']' as id_tag
    from queries
    left join telling_parts using (instance_id, statement_hash)
)

-- Only the id tells apart queries that differ in their literals, or statements of one batch on SQL Server.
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
    end as title,
    if(texts.query_text is null, null, coalesce(masked.masked_text, '?')) as masked_text,
    -- MySQL's texts, and PostgreSQL's other than utility statements, had no literals to lose.
    coalesce(
        texts.query_text = masked.masked_text
        and contains(masked.statement_text, '?')
        and engine != 'MYSQL'
        and not (engine = 'POSTGRESQL' and regexp_matches(titled.opening, '{{ normalized }}')),
        false
    ) as is_stored_masked
from titled
left join {{ ref('int_query_texts') }} as texts using (text_hash)
left join masked using (text_hash, engine)
