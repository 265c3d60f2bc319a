{% set labels = {
    'instance': 'instance_name', 'engine': 'engine', 'team': 'team_label',
    'environment': 'environment', 'region': 'region', 'cluster': 'cluster_label',
} %}
{% set nearby_days = 7 %}
{% set routine_days = 6 %}

-- Built whole, unlike the other facts: a mark can be made or removed for any day, at any time.
with

marks as (
    select
        *,
        cast(marked_at as date) as dt
    from {{ ref('stg_marks') }}
),

instances as (
    select * from {{ ref('dim_instance') }}
),

-- The registry is read once a day, so a version may have been in force for a day before it was seen.
versions as (
    select
        *,
        if(row_number() over in_order = 1, timestamp '-infinity', seen_at - interval 1 day) as from_at,
        coalesce(lead(seen_at) over in_order, timestamp 'infinity') as until_at
    from {{ ref('stg_database_instance') }}
    window in_order as (partition by instance_id order by revision)
),

labelled as (
    select
        instance_id,
        revision,
        unnest({{ labels.keys() | list }}) as filter_name,
        nullif(trim(unnest([{{ labels.values() | join(', ') }}])), '') as label
    from versions
),

wanted as (
    select
        mark_id,
        unnest(filters)['name'] as filter_name,
        unnest(filters)['value'] as filter_value,
        len(list_distinct(list_transform(filters, lambda each: each['name']))) as filter_count
    from marks
),

given as (
    select distinct
        filter_name,
        filter_value
    from wanted
),

-- As on the command line: the exact spelling, else another case, else an instance's id, or `none` for no label.
meanings as (
    select
        labelled.instance_id,
        labelled.revision,
        filter_name,
        given.filter_value,
        case
            when labelled.label = given.filter_value then 1
            when lower(labelled.label) = lower(given.filter_value) then 2
            when filter_name = 'instance' and cast(labelled.instance_id as varchar) = given.filter_value then 3
            when labelled.label is null and lower(given.filter_value) = 'none' then 3
        end as closeness
    from given
    inner join labelled using (filter_name)
    qualify closeness = min(closeness) over (partition by filter_name, given.filter_value)
),

matched as (
    select
        wanted.mark_id,
        meanings.instance_id,
        meanings.revision
    from wanted
    inner join meanings using (filter_name, filter_value)
    group by wanted.mark_id, wanted.filter_count, meanings.instance_id, meanings.revision
    having count(distinct filter_name) = wanted.filter_count
    union all
    select
        marks.mark_id,
        versions.instance_id,
        versions.revision
    from marks
    cross join versions
    where len(marks.filters) = 0
),

first_days as (
    select
        instance_id,
        min(first_seen_dt) as first_seen_dt
    from {{ ref('int_query_first_sightings') }}
    group by instance_id
),

-- The labels at the time count, so a mark outlives a team's new name. If no instance had them yet, later ones do.
applied as (
    select distinct
        mark_id,
        instances.latest_instance_id as instance_id
    from matched
    inner join marks using (mark_id)
    inner join versions using (instance_id, revision)
    inner join instances using (instance_id)
    left join first_days using (instance_id)
    where
        not versions.is_deleted
        and marks.marked_at < versions.until_at
        and (
            marks.marked_at >= least(instances.registered_at, first_days.first_seen_dt)
            or list_contains(list_transform(marks.filters, lambda each: each['name']), 'instance')
        )
    qualify
        marks.marked_at >= versions.from_at
        or not bool_or(marks.marked_at >= versions.from_at) over (partition by mark_id)
)

select
    mark_id,
    instance_id,
    instances.instance_name,
    instances.engine,
    marks.dt,
    marks.marked_at,
    marks.mark_text,
    marks.applies_to,
    len(marks.filters) = 0 as is_fleet_wide,
    count(distinct marks.dt) over nearby >= {{ routine_days }} as is_routine,
    marks.recorded_at,
    marks.recorded_by
from applied
inner join marks using (mark_id)
inner join instances using (instance_id)
window nearby as (
    partition by instance_id order by marks.dt
    range between interval {{ nearby_days }} day preceding and interval {{ nearby_days }} day following
)
