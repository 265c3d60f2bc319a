{#-
Finds where an instance's counters stopped following from their earlier values. See docs/counters.md.

At a restart they begin again from zero. At a failover they are another node's, with a past of their own.

It reads the steps of counter_intervals.sql. The first of `counters` counts events.

Returns one row per batch: instance_id, captured_at, any_fell and, if a break came just before it, broke_after,
broke_by and is_failover. Only the batch before and the same day's batches are evidence, so that a day reads the
same whichever other days are in the build.
-#}
{% macro counter_breaks(counters) %}
{#- A batch is suspect if it would add this many events, at this many times the instance's pace around it. -#}
{%- set min_events = 1000 -%}
{%- set suspect_factor = 20 -%}
{#- A key has leapt if it rose at this many times its own highest pace of the day. A real rush stays below. -#}
{%- set leap_factor = 200 -%}
{%- set events = counters[0] -%}
{%- set rise = 'rise_' ~ events -%}
{%- set count_before = 'cast(' ~ events ~ ' as double) - ' ~ rise -%}
{%- set seconds = '(epoch(captured_at) - epoch(opened_at))' -%}
{%- set is_within_day = 'cast(opened_at as date) = cast(captured_at as date)' -%}

with

-- A counter that stood at zero cannot fall, so it has no say in whether the instance restarted.
tallies as materialized (
    select
        instance_id,
        captured_at,
        opened_at,
        count(*) filter (where fell) > 0 as any_fell,
        coalesce(sum(members) filter (where has_say), 0) as could_fall,
        coalesce(sum(members) filter (where has_say and fell), 0) as fallen,
        sum(total) as total,
        sum(if(fell, total, rise)) as gain
    from (
        select
            instance_id,
            captured_at,
            opened_at,
            fell,
            {{ events }} > {{ rise }} as has_say,
            count(*) as members,
            sum({{ events }}) as total,
            sum({{ rise }}) as rise
        from ({{ intervals_of('lone_runs', counters) }})
        group by all
    )
    group by instance_id, captured_at, opened_at
),

sequenced as (
    select
        *,
        max(captured_at) over (
            partition by instance_id order by captured_at groups between 1 preceding and 1 preceding
        ) as previous_batch_at,
        coalesce(opened_at = previous_batch_at or {{ is_within_day }}, false) as can_vote
    from tallies
),

votes as (
    select
        instance_id,
        captured_at,
        arg_max(opened_at, (fallen, opened_at)) filter (where can_vote) as fell_after,
        any_value(previous_batch_at) as previous_at,
        coalesce(2 * sum(fallen) filter (where can_vote) > sum(could_fall) filter (where can_vote), false) as most_fell,
        bool_or(any_fell) as any_fell,
        coalesce(sum(fallen) filter (where opened_at >= cast(captured_at as date) - 1), 0) = 0 as none_fell,
        sum(gain) filter (where can_vote) as known_gain,
        coalesce(sum(total) filter (where not can_vote), 0) as new_total,
        max(gain / {{ seconds }}) filter (where opened_at = previous_batch_at and {{ is_within_day }}) as pace
    from sequenced
    group by instance_id, captured_at
),

-- The second highest of four neighbours: a rush raises it, and another failover does not. Two rises in a row are
-- a rush too, since the way back from a failover is a fall.
paced as (
    select
        *,
        list_reverse_sort(list(pace) filter (where pace is not null and not most_fell) over neighbours) as paces,
        greatest(
            coalesce(paces[2], paces[1]),
            case when none_fell then max(pace) filter (where none_fell) over adjacent end
        ) as usual_pace
    from votes
    window
        neighbours as (
            partition by instance_id, cast(captured_at as date) order by captured_at
            rows between 2 preceding and 2 following exclude current row
        ),
        adjacent as (
            partition by instance_id, cast(captured_at as date) order by captured_at
            rows between 1 preceding and 1 following exclude current row
        )
),

screened as materialized (
    select
        instance_id,
        captured_at,
        any_fell,
        most_fell,
        if(most_fell, fell_after, previous_at) as opened_at,
        -- A restart would also add all that the new keys have counted.
        known_gain + if(most_fell, new_total, 0) as added,
        coalesce(added >= {{ min_events }} and added >= {{ suspect_factor }} * usual_pace * {{ seconds }}, false)
            as is_suspect
    from paced
),

suspects as materialized (
    select
        instance_id,
        cast(captured_at as date) as dt,
        captured_at,
        opened_at
    from screened
    where is_suspect and not most_fell
),

-- On most days there is no suspect batch, and the rest reads nothing.
suspect_runs as (
    select * from lone_runs
    where list_contains((select list(distinct instance_id) from suspects), instance_id)
),

suspect_days as materialized (
    select intervals.*, cast(intervals.captured_at as date) as dt
    from ({{ intervals_of('suspect_runs', counters) }}) as intervals
    semi join suspects
        on intervals.instance_id = suspects.instance_id and cast(intervals.captured_at as date) = suspects.dt
),

peaks as (
    select
        key_number,
        dt,
        max({{ rise }} / {{ seconds }}) as peak_pace
    from suspect_days
    anti join suspects using (instance_id, captured_at)
    where not fell and {{ is_within_day }}
    group by key_number, dt
),

-- One busy query can make a batch suspect. A failover moves most of the keys that are active that day.
-- On an idle day there is no pace to go by, and a key's own count stands in: a job's run is a small part of it.
leaps as (
    select
        instance_id,
        captured_at
    from suspect_days
    semi join suspects using (instance_id, captured_at, opened_at)
    inner join peaks using (key_number, dt)
    where peak_pace > 0 or {{ rise }} != 0
    group by instance_id, captured_at
    having coalesce(
        avg(cast(fell or {{ rise }} > {{ leap_factor }} * peak_pace * {{ seconds }} as integer))
            filter (where peak_pace > 0),
        avg(cast(fell or {{ count_before }} between {{ min_events }} and {{ rise }} / 1.5 as integer))
    ) > 0.5
),

-- Keys that return together after a break fall or leap together, but that is no second break.
breaks as (
    select
        instance_id,
        captured_at,
        opened_at as broke_after,
        captured_at as broke_by,
        is_suspect as is_failover
    from screened
    left join (select *, true as most_leapt from leaps) as leapt using (instance_id, captured_at)
    where most_fell or most_leapt
    qualify coalesce(lag(captured_at) over (partition by instance_id order by captured_at) <= opened_at, true)
)

select instance_id, captured_at, any_fell, broke_after, broke_by, is_failover
from screened
left join breaks using (instance_id, captured_at)
{% endmacro %}
