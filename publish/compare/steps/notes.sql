-- What was not observed, and where a number means less than it seems to.
with

unpublished as (
    select
        period,
        count(*) as days,
        min(dt) as first_dt,
        max(dt) as last_dt
    from (
        select period, cast(unnest(range(date_trunc('day', from_at), to_at, interval 1 day)) as date) as dt
        from stretches
        where from_at < to_at
    )
    anti join pipeline_published_days using (dt)
    group by period
),

-- A first sighting closes no interval, so a statement that ran only once has counters that never move.
uncounted as (
    select
        side,
        list(distinct '"' || title || '"' order by '"' || title || '"') as titles,
        list(distinct instance_name order by instance_name) as names
    from query_sums
    inner join sides using (side, instance_id)
    inner join periods using (side)
    inner join dim_query using (instance_id, query_id)
    where
        query_sums.time_ms = 0 and latency_calls = 0 and seconds < query_seconds
        and first_seen_dt >= cast(started_at as date)
    group by side
),

-- In these sentences, @ stands for the instances and # for the periods that they are true of.
remarks as (
    select
        instance_name,
        side,
        unnest(range(1, 6)) as topic,
        unnest([
            case
                when len(unseen) = 8 then 'Nothing was observed on @ in #. The totals leave that out.'
                when len(unseen) > 0 then concat(
                    'Not observed on @ in #: ', array_to_string(unseen, ', '), '.',
                    if(query_seconds is null, ' The totals leave that out.', '')
                )
            end,
            case
                when query_seconds is not null and observed_seconds < 0.9 * period_seconds
                    then 'Queries on @ were observed for only part of #. The rates are those of that part, '
                    || 'which may have been busier or quieter than the rest.'
            end,
            case
                when probed_seconds < 0.9 * period_seconds then 'Outages on @ were observed for only part of #.'
            end,
            case
                when reaches_back
                    then 'A gap in the samples of @ reaches into # from earlier. '
                    || 'What was counted across the gap is spread evenly over it.'
            end,
            case
                when engine = 'MONGODB' and is_compared
                    then 'MongoDB (@) reports only what its profiler still holds. Its calls and database time '
                    || 'are lower bounds: go by latency.'
            end
        ]) as remark
    from sides
),

worded as (
    select
        topic,
        instance_name,
        replace(
            remark,
            '#',
            case
                when count(*) = 2 then if(topic = 1, 'either period', 'each period')
                when min(side) = 'before' then 'the earlier period'
                else 'the later period'
            end
        ) as sentence
    from remarks
    where remark is not null
    group by topic, instance_name, remark
),

named as (
    select
        topic,
        list(instance_name order by instance_name) as names,
        array_to_string(names[:5], ', ') || if(len(names) > 5, format(' and {} more', len(names) - 5), '') as listed,
        replace(sentence, '@', listed) as note
    from worded
    group by topic, sentence
)

select note
from (
    select
        0 as topic,
        format(
            'The lake lacks {}, {}: held, or not archived. Nothing is known of that time.',
            if(days = 1, 'the UTC day ', format('{} UTC days from {} to ', days, first_dt)) || last_dt,
            case period
                when 'before' then 'in the earlier period'
                when 'after' then 'in the later period'
                else 'between the periods'
            end
        ) as note
    from unpublished
    union all
    select 0, concat(
        'New on DBTower''s list in the ', if(side = 'before', 'earlier', 'later'), ' period, and idle since: ',
        array_to_string(titles[:3], ', '), if(len(titles) > 3, format(' and {} more', len(titles) - 3), ''),
        ' on ', if(len(names) > 3, len(names) || ' instances', array_to_string(names, ', ')),
        '. What ran before it was first listed is in no total, so a heavy statement that ran once may be missing.'
    )
    from uncounted
    union all
    select topic, note from named
    union all
    select 6, 'A query that entered or left DBTower''s list of the top 100 is unknown while it was off it, '
        || 'so its part of the change may not be real.'
    from database_time
    where list_ms_per_hour != 0
    union all
    select 7, 'Calls just before a restart or across a failover were not counted.'
    where exists (from restarts where period != 'between')
    union all
    select 8, 'Table sizes and index scans are daily: they are those of the whole UTC days that the periods touch.'
    where exists (from periods where hour(started_at) != 0 or hour(ended_at) != 0)
)
order by topic, note
