"""The comparison's SQL: named steps, each of which reads the lake and the steps before it.

The caller supplies the first two:

    periods    side ('before' or 'after'), started_at and ended_at: whole UTC hours, the end exclusive
    instances  each registration's instance_id, latest_id, instance_name, engine, is_retired, registered_at

A step may use these shorthands. The first two give the chosen instances' rows of a fact, with `latest_id`.

    $days(fact[, N])   on the UTC days that each period touches, and N days before, with `side`
    $hours(fact)       in each period's hours, with `side`, `hour_at` and `share_inside`
    $count(column)     a number in words, to three digits if it is small
    $duration(column)  milliseconds in words, without their sign
"""

import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files

STEPS = (
    *("stretches", "coverage", "query_sums", "query_hours", "wait_sums", "sides", "observed", "hours"),
    *("queries", "database_time", "parts", "waits", "plan_flips", "config_changes", "restarts", "outages"),
    *("marks", "table_growth", "index_use", "summary", "notes"),
)

# Given a side (before or after) and a number of earlier days, a condition on a fact's `dt` and
# `instance_id`. It must reach the scan.
Narrowing = Callable[[str, int], str]

# After a gap, an hour holds all that was counted since the last sample. What lies before the period's start
# is taken off in proportion. A quarter of an hour is allowed for the collector's own pace.
_HOURS = """(
    select
        facts.*,
        facts.dt + to_hours(facts.hour) as hour_at,
        epoch(hour_at - started_at) + 3600 as seconds_in,
        if(observed_seconds > seconds_in + 900, seconds_in / observed_seconds, 1) as share_inside
    from {days} as facts
    inner join periods using (side)
    where hour_at >= started_at and hour_at < ended_at
)"""
_COUNT = r"if(\1 < 100, format('{:.3g}', round(\1, 4)), format('{:,.0f}', \1))"
_DURATION = (
    r"case when abs(\1) < 999.5 then format('{:.3g} ms', abs(\1))"
    r" when abs(\1) < 60e3 then format('{:.3g} s', abs(\1) / 1e3)"
    r" when abs(\1) < 3600e3 then format('{:.3g} min', abs(\1) / 60e3)"
    r" when abs(\1) < 360e6 then format('{:.3g} h', abs(\1) / 3600e3)"
    r" else format('{:,.0f} h', abs(\1) / 3600e3) end"
)


def instances_sql(condition: str) -> str:
    """`condition` is on dim_instance, and need only match an instance's latest registration."""
    return f"""
        select own.instance_id, latest.instance_id as latest_id, latest.instance_name, latest.engine,
            latest.is_retired, min(own.registered_at) over (partition by latest.instance_id) as registered_at
        from (select * from dim_instance where {condition}) as latest
        inner join dim_instance as own on own.latest_instance_id = latest.instance_id"""


def step_sql(step: str, narrowing: Narrowing) -> str:
    def rows(fact: str, side: str, days_before: int) -> str:
        return (
            f"select '{side}' as side, latest_id, own.* from "
            f"(select * from {fact} where {narrowing(side, days_before)}) as own "
            "inner join instances using (instance_id)"
        )

    def days(fact: str, days_before: int = 0) -> str:
        # A scan for each period, so that the time between them is skipped.
        return f"({rows(fact, 'before', days_before)} union all {rows(fact, 'after', days_before)})"

    sql = read_sql(f"steps/{step}.sql")
    sql = re.sub(r"\$days\((\w+)(?:, (\d))?\)", lambda found: days(found[1], int(found[2] or 0)), sql)
    sql = re.sub(r"\$hours\((\w+)\)", lambda found: _HOURS.format(days=days(found[1])), sql)
    sql = re.sub(r"\$count\((\w+)\)", _COUNT, sql)
    return re.sub(r"\$duration\((\w+)\)", _DURATION, sql)


def steps_behind(sql: str) -> list[str]:
    """The steps that a query reads, at first hand or through others, in order."""
    needed: list[str] = []
    for step in reversed(STEPS):
        if re.search(rf"(?:from|join) {step}\b", sql):
            needed.insert(0, step)
            sql += "\n" + read_sql(f"steps/{step}.sql")
    return needed


@cache
def read_sql(name: str) -> str:
    """Without comments: Metabase would read a quote or a brace in one."""
    text = files(__package__).joinpath(name).read_text("utf-8")
    return re.sub(r"^ *--.*\n", "", text, flags=re.MULTILINE).strip()
