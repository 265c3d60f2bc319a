{% set window_days = 7 %}

with

instances as (
    select * from {{ ref('int_instance_targets') }}
),

measured as (
    select * from {{ across_registrations(ref('int_config_evidence')) }}
),

config_changes as (
    select
        instance_id,
        change_id,
        dt,
        changed_at,
        'config' as change_source,
        param_name as change_key,
        old_value,
        new_value,
        false as is_routine,
        row_number() over (partition by instance_id, param_name order by changed_at desc, change_id desc) = 1
            as is_latest_change
    from {{ ref('mart_config_change') }}
    where not is_noise
),

-- A release replaces the one before, so a mark answers only for what began before the next. Marks that are less
-- than two hours apart share what followed.
marks as (
    select
        instance_id,
        -1 - cast('0x' || left(md5(mark_id), 12) as bigint) as change_id,
        mark_id,
        dt,
        marked_at as changed_at,
        'mark' as change_source,
        mark_text as change_key,
        is_routine,
        min(marked_at) over later as next_mark_at,
        next_mark_at is null as is_latest_change,
        if(next_mark_at is null, null, greatest(next_mark_at - interval 2 hour, marked_at + interval 2 hour))
            as until_at
    from {{ ref('fct_mark') }}
    window later as (
        partition by instance_id order by marked_at range between interval 1 second following and unbounded following
    )
),

both_sources as (
    select * from config_changes  -- noqa: AM07
    union all by name
    select * from marks
),

-- Changes of one source and time have one `occasion`, and are judged together.
changes as (
    select
        *,
        dense_rank() over (order by instance_id, changed_at, change_source) as occasion,
        count(*) over nearby - 1 as other_changes_nearby
    from both_sources
    window nearby as (
        partition by instance_id order by dt
        range between interval {{ window_days }} day preceding and interval {{ window_days }} day following
    )
),

change_times as (
    select distinct
        instance_id,
        occasion,
        changed_at,
        is_routine,
        coalesce(until_at, timestamp 'infinity') as until_at,
        dt + cast(unnest(generate_series(-1, {{ window_days }})) as integer) as later_dt
    from changes
),

-- Configuration is collected hourly, so a change can be seen up to an hour after a flip that it caused.
-- A routine mark clears no earlier change, since there is one just before everything.
later_flips as (
    select
        plans.*,
        change_times.occasion,
        plans.flipped_at - interval 1 day between change_times.changed_at + interval 1 second
        and max(change_times.changed_at) filter (where not change_times.is_routine)
            over (partition by plans.instance_id, plans.flipped_at)
            as is_just_after_later_change
    from change_times
    inner join {{ ref('mart_plan_regression') }} as plans
        on change_times.instance_id = plans.instance_id and change_times.later_dt = plans.flip_dt
    where plans.flipped_at > change_times.changed_at - interval 1 hour and plans.flipped_at < change_times.until_at
),

flips as (
    select
        occasion,
        count(*) as plan_flips_after,
        count(*) filter (where verdict = 'REGRESSED') as regressed_after,
        if(
            bool_and(is_just_after_later_change) filter (where verdict = 'REGRESSED'),
            min(flipped_at) filter (where verdict = 'REGRESSED'),
            null
        ) as other_flip_at
    from later_flips
    group by occasion
),

-- One query's slowdown can be lost in the instance's mean. It counts if it began within a day of the change.
later_steps as (
    select
        shifts.*,
        change_times.occasion,
        change_times.is_routine
    from change_times
    inner join {{ ref('mart_query_shift') }} as shifts
        on change_times.instance_id = shifts.instance_id and change_times.later_dt = cast(shifts.onset_at as date)
    inner join instances on change_times.instance_id = instances.instance_id
    where
        shifts.is_slower
        and shifts.shape = 'step'
        and shifts.onset_at between changed_at - interval 2 hour and changed_at + interval 1 day
        and shifts.onset_at < change_times.until_at
        and shifts.extra_time_ms >= 1000 * instances.query_min_extra_seconds
        * {{ days_between('shifts.onset_at', 'coalesce(shifts.ended_at, instances.as_of_dt + 1)') }}
),

steps as (
    select
        occasion,
        count(distinct query_id) as slowdowns_after,
        not bool_or(is_in_force) as has_recovered
    from later_steps
    group by occasion
),

-- A mean also rises after a change that came too late to be the cause, or days before the change that was. The step
-- of the query that suffered most tells.
other_steps as (
    select
        changes.occasion,
        max(shifts.onset_at) as other_step_at
    from changes
    inner join measured using (instance_id, dt)
    inner join {{ ref('mart_query_shift') }} as shifts
        on changes.instance_id = shifts.instance_id and measured.slower_queries[1]['query_id'] = shifts.query_id
    left join later_steps
        on
            shifts.instance_id = later_steps.instance_id
            and shifts.query_id = later_steps.query_id
            and shifts.onset_at = later_steps.onset_at
            and (changes.change_source = 'mark' or not later_steps.is_routine)
    where
        shifts.is_slower
        and shifts.shape = 'step'
        and abs(cast(shifts.onset_at as date) - changes.dt) <= {{ window_days }}
    group by changes.occasion
    having bool_and(shifts.onset_at < changes.changed_at - interval 2 hour or later_steps.occasion is not null)
),

hurt as (
    {{ config_hurt_queries() }}
),

evidence as (
    select
        changes.*,
        instances.instance_name,
        instances.engine,
        instances.config_latency_ratio,
        instances.config_min_calls,
        instances.config_size_growth_pct,
        changes.dt + {{ window_days }} > instances.as_of_dt as is_unfinished,
        coalesce(flips.plan_flips_after, 0) as plan_flips_after,
        coalesce(flips.regressed_after, 0) as regressed_after,
        coalesce(steps.slowdowns_after, 0) as slowdowns_after,
        coalesce(steps.has_recovered, false) as has_recovered,
        hurt.hurt_queries as slower_query_texts,
        other_steps.other_step_at,
        flips.other_flip_at,
        measured.dt is null and changes.change_source = 'mark' as is_unmeasured,
        coalesce(measured.queries_compared, 0) as queries_compared,
        coalesce(measured.before_calls, 0) as before_calls,
        coalesce(measured.after_calls, 0) as after_calls,
        round(measured.before_latency_ms, 6) as before_latency_ms,
        round(measured.after_latency_ms, 6) as after_latency_ms,
        round(measured.after_latency_ms / nullif(measured.before_latency_ms, 0), 4) as latency_ratio,
        measured.median_day_ratio,
        measured.before_bytes,
        measured.after_bytes,
        measured.expected_bytes,
        round(measured.after_bytes / nullif(measured.before_bytes, 0), 4) as size_ratio,
        round(100 * (measured.after_bytes / nullif(measured.expected_bytes, 0) - 1), 2) + 0 as size_beyond_trend_pct
    from changes
    inner join instances using (instance_id)
    left join flips using (occasion)
    left join steps using (occasion)
    left join hurt using (occasion)
    left join other_steps using (occasion)
    left join measured using (instance_id, dt)
),

-- A flip or a slowdown is a fact as soon as it is seen. Mean latency and size wait for the whole window.
verdicts as (
    select
        *,
        coalesce(until_at < dt + {{ window_days + 1 }}, false) as is_cut_short,
        -- What followed came before the next mark, so the week's mean is no evidence of it.
        is_cut_short and plan_flips_after + slowdowns_after > 0 as is_before_next_mark,
        least(before_calls, after_calls) >= config_min_calls and latency_ratio is not null as has_latency,
        case
            when regressed_after > 0 then 'followed_by_regression'
            when slowdowns_after > 0 then 'followed_by_latency_rise'
            when plan_flips_after > 0 then 'followed_by_plan_flip'
            when is_unfinished then 'pending'
            when has_latency and latency_ratio >= config_latency_ratio then 'followed_by_latency_rise'
            when size_beyond_trend_pct >= config_size_growth_pct then 'followed_by_size_growth'
            when has_latency and latency_ratio * config_latency_ratio <= 1 then 'followed_by_latency_fall'
            when has_latency then 'no_signal'
            else 'pending'
        end as what_followed,
        case
            when slowdowns_after > 0 then null
            when what_followed = 'followed_by_regression' then other_flip_at
            when what_followed = 'followed_by_latency_rise' then other_step_at
        end as other_onset_at,
        -- A setting acts on every day. A sale or a month's end can raise the week's mean in two.
        what_followed = 'followed_by_latency_rise' and slowdowns_after = 0
        and coalesce(round(median_day_ratio, 4) < config_latency_ratio, false) as is_brief,
        -- One slowdown raises the week's mean after every mark of the week before it.
        change_source = 'mark' and starts_with(what_followed, 'followed_by')
        and (other_onset_at is not null or (is_routine and slowdowns_after + plan_flips_after = 0)) as is_inconclusive,
        if(is_inconclusive, 'inconclusive', what_followed) as correlation
    from evidence
)

select
    instance_id,
    instance_name,
    engine,
    change_id,
    dt as change_dt,
    changed_at,
    change_source,
    change_key,
    old_value,
    new_value,
    correlation,
    plan_flips_after,
    regressed_after,
    queries_compared,
    before_calls,
    after_calls,
    before_latency_ms,
    after_latency_ms,
    latency_ratio,
    before_bytes,
    after_bytes,
    expected_bytes,
    size_ratio,
    size_beyond_trend_pct,
    other_changes_nearby,
    is_latest_change,
    slowdowns_after,
    has_recovered,
    is_brief,
    other_onset_at,
    case
        when correlation in ('followed_by_regression', 'followed_by_latency_rise') and other_onset_at is null
            then array_to_string(slower_query_texts, ', ')
    end as hurt_queries,
    {{ config_impact_reason(window_days) }} as reason,
    mark_id
from verdicts
