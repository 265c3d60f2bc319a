-- A few sentences on what differs.
with

total as (
    select
        case
            when instances_compared = 0
                then 'Database time cannot be compared: no instance''s queries were observed in both periods.'
            when before_ms_per_hour = 0 and after_ms_per_hour = 0 then 'No database time was counted in either period.'
            else format(
                'Database time {}: {} per hour before, {} after.',
                case
                    when change_pct is null then 'rose'
                    when abs(change_pct) < 5 then 'is about the same'
                    else format('{} {:,.0f}%', if(change_pct > 0, 'rose', 'fell'), abs(change_pct))
                end,
                $duration(before_ms_per_hour),
                $duration(after_ms_per_hour)
            )
        end || if(
            exists (from sides where is_compared and engine = 'MONGODB'),
            ' MongoDB''s time is only a lower bound.',
            ''
        ) as sentence,
        0.05 * greatest(before_ms_per_hour, after_ms_per_hour) as notable_ms_per_hour,
        instances_compared
    from database_time
),

causes as (
    select
        'Per hour, ' || string_agg(
            part || if(part_ms_per_hour > 0, ' added ', ' took away ') || $duration(part_ms_per_hour),
            ', ' order by abs(part_ms_per_hour) desc
        ) || '.' as sentence
    from parts
    cross join total
    where abs(part_ms_per_hour) > notable_ms_per_hour / 2
),

-- The two largest changes, and the largest slowdown of a query too light to be among them.
told as (
    (select queries.* from queries cross join total where rank <= 2 and abs(change_ms_per_hour) > notable_ms_per_hour / 2)
    union
    (
        from queries
        where latency_ratio >= 2 and (least(before_calls, after_calls) >= 30 or engine = 'MONGODB')
        order by latency_ratio desc, rank
        limit 1
    )
),

by_query as (
    select
        rank,
        $duration(change_ms_per_hour) || ' per hour' as amount,
        first_seen_dt >= cast(periods.started_at as date) as is_first_seen,
        format(
            '"{}"{} {}.',
            title,
            if(instances_compared > 1, ' on ' || instance_name, ''),
            case
                when status = 'new'
                    then if(is_first_seen, 'is new', 'did not run in the earlier period') || ', and takes ' || amount
                when status = 'vanished' then 'did not run in the later period, and took ' || amount
                when status = 'entered the list' then 'entered DBTower''s list, and may have run before'
                when status = 'left the list' then 'left DBTower''s list, and may still run'
                when status like '% calls' and not coalesce(latency_ratio >= 2, false)
                    then 'went from ' || $count(before_calls_per_hour)
                    || ' to ' || $count(after_calls_per_hour) || ' calls per hour'
                else 'went from ' || $duration(before_avg_ms) || ' to ' || $duration(after_avg_ms) || ' a call'
            end
        ) as sentence
    from told
    cross join total
    inner join periods on side = 'before'
),

by_wait as (
    select format(
        'The wait that changed most is {} ({}){}: from {} to {} sessions on average.',
        event_label,
        category_label,
        if((select count(*) from sides) > 2, ' on ' || instance_name, ''),
        $count(before_avg_sessions),
        $count(after_avg_sessions)
    ) as sentence
    from waits
    where
        greatest(before_avg_sessions, after_avg_sessions) >= 1.5 * least(before_avg_sessions, after_avg_sessions)
        and abs(change_sessions) >= greatest(0.001, 0.1 * (select max(before_avg_sessions) from waits))
    order by rank
    limit 1
),

events as (
    select period, 1 as place, 'mark' as kind, '"' || mark_text || '"' as name from marks
    union all select period, 2, 'config change', param_name from config_changes
    union all select period, 3, 'plan flip', null from plan_flips
    union all select period, 4, if(kind = 'failover', kind, 'restart'), null from restarts
    union all select period, 5, 'outage', null from outages
),

counted as (
    select
        period,
        place,
        concat(
            count(*), ' ', kind, if(count(*) > 1, 's', ''),
            if(count(distinct name) <= 2, ' (' || string_agg(distinct name, ', ' order by name) || ')', null)
        ) as words
    from events
    group by period, place, kind
),

by_period as (
    select
        list_position(['before', 'between', 'after'], period) as rank,
        ['In the earlier period: ', 'Between the periods: ', 'In the later period: '][rank]
        || string_agg(words, ', ' order by place, words) || '.' as sentence
    from counted
    group by period
)

select sentence
from (
    select 1 as topic, 0 as rank, sentence from total
    union all select 2, 0, sentence from causes
    union all select 3, rank, sentence from by_query
    union all select 4, 0, sentence from by_wait
    union all select 5, rank, sentence from by_period
)
where sentence is not null
order by topic, rank
