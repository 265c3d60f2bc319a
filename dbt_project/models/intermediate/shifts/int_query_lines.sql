with

query_ids as (
    select
        instance_id,
        query_id,
        min(weeks.first_at) as first_at,
        max(weeks.last_at) as last_at,
        max(weeks.level) as highest_level,
        min(weeks.level) as lowest_level
    from {{ across_registrations(ref('int_query_weeks')) }} as weeks
    group by instance_id, query_id
),

texts as (
    select
        query_ids.*,
        instances.cluster_key,
        -- Texts that were stored masked may differ in their literals, so there only the id names a query.
        coalesce(if(queries.is_stored_masked, null, queries.query_text), query_id) as query_text
    from query_ids
    inner join {{ ref('int_instance_targets') }} as instances using (instance_id)
    left join {{ query_texts() }} as queries using (instance_id, query_id)
),

-- Ids that share a text and run side by side are different queries: other schemas, or statements of one batch.
successions as (
    select
        *,
        coalesce(
            lag(last_at) over in_time <= first_at + interval 3 day
            and lag(first_at) over in_time <= first_at - interval 1 day,
            true
        ) as takes_over,
        first(first_at) over in_time as text_first_at
    from texts
    window in_time as (partition by instance_id, query_text order by first_at, query_id)
),

lines as (
    select
        *,
        if(bool_and(takes_over) over same_text, arg_max(query_id, first_at) over same_text, query_id) as line_id
    from successions
    window same_text as (partition by instance_id, query_text)
)

select
    instance_id,
    query_id,
    line_id,
    first(query_id order by lines.first_at, query_id) over same_line as first_query_id,
    text_first_at,
    min(lines.first_at) over (partition by cluster_key, query_text) as cluster_first_at,
    min(first_at) over same_line as first_at,
    max(last_at) over same_line as last_at,
    max(highest_level) over same_line - min(lowest_level) over same_line as level_range,
    min(first_at) over (partition by instance_id) as instance_first_at,
    max(last_at) over (partition by instance_id) as instance_last_at
from lines
window same_line as (partition by instance_id, line_id)
