-- Reads the dashboard's Before and After filters, which are UTC days or hours as `lakehouse compare` takes them.
with

typed as (
    select
        unnest(['before', 'after']) as side,
        unnest([
            coalesce([[cast({{before}} as varchar),]] null),
            coalesce([[cast({{after}} as varchar),]] cast($newest_day as varchar))
        ]) as given
),

read as (
    select
        side,
        given,
        list_transform(split(given, '..'), lambda bound: trim(bound)) as bounds,
        list_transform(bounds, lambda bound: try_cast(bound as timestamp)) as times,
        case
            when given is null then null
            when
                len(bounds) > 2
                or list_count(times) < len(bounds)
                or not list_bool_and(list_transform(bounds, lambda bound: regexp_full_match(bound, '[0-9-]+([T ][0-9]+:00(:00)?Z?)?')))
                then error(
                    given || ' is not a period. Write UTC days, as 2026-12-14..2026-12-15, '
                    || 'or whole UTC hours, as 2026-12-15T14:00..2026-12-15T16:00.'
                )
            else times[1]
        end as started_at,
        times[-1] + case
            when not contains(bounds[-1], ':') then interval 1 day
            when len(bounds) = 1 then interval 1 hour
            else interval 0 hour
        end as ended_at
    from typed
),

both_sides as (
    select
        later.started_at as after_from,
        later.ended_at as after_to,
        to_weeks(cast(ceil(epoch(after_to - after_from) / 604800) as integer)) as shift,
        coalesce(earlier.started_at, after_from - shift) as before_from,
        coalesce(earlier.ended_at, after_to - shift) as before_to
    from read as earlier
    inner join read as later on earlier.side = 'before' and later.side = 'after'
)

select
    unnest(['before', 'after']) as side,
    unnest([before_from, after_from]) as started_at,
    unnest([before_to, after_to]) as ended_at
from both_sides
where case
    when before_from >= before_to or after_from >= after_to then error('A period must end after it starts.')
    when before_to > after_from then error('Before must end by the time After starts.')
    when after_to - before_from > interval 20 year then error('The periods span over twenty years. Check the year.')
    else true
end
