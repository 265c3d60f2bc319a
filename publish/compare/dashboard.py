"""The comparison as a Metabase dashboard. Each card's SQL holds the steps that it needs."""

from dataclasses import replace
from functools import cache

from publish.compare.sections import column, load_sections
from publish.compare.sql import instances_sql, read_sql, step_sql, steps_behind
from publish.dashboards.model import Card, Dashboard, Display, Kind

# The two periods on one axis: the earlier one is moved onto the later one's hours. Metabase draws
# only so many points, so in a long period each is the mean of several hours.
_CHART = """
    select
        (select started_at from periods where side = 'after') + to_hours(min(hours_in)) as hour_at,
        avg(ms_per_hour) filter (where side = 'after') as after_ms_per_hour,
        avg(ms_per_hour) filter (where side = 'before') as before_ms_per_hour
    from (select *, hours_in // (max(hours_in) over () // 1000 + 1) as point from hours)
    group by point
    order by point"""

_OPENING = (
    Card(
        key="summary",
        title="What differs",
        about=(
            "Set After to UTC days, as 2026-12-14..2026-12-15, or to UTC hours, as "
            "2026-12-15T14:00..2026-12-15T16:00. Unset, After is the newest day and Before a week earlier."
        ),
        display=Display.TABLE,
        sql="from summary",
        columns=(column("sentence", "In short", "note"),),
        empty="Nothing was observed.",
        rows=7,
    ),
    Card(
        key="observed",
        title="The two periods",
        about="Amounts are divided by the time that was observed, so the periods may differ in length.",
        display=Display.TABLE,
        sql="from observed",
        columns=(
            column("side", "Period"),
            column("started_at", "From", "time"),
            column("ended_at", "To", "time"),
            column("observed_pct", "Queries observed", "percent"),
            column("waits_observed_pct", "Waits observed", "percent"),
            column("uptime_observed_pct", "Uptime observed", "percent"),
            column("uptime_pct", "Up", "uptime"),
        ),
        empty="Nothing has been published.",
        half_width=True,
    ),
    Card(
        key="parts",
        title="The change in database time",
        about="These parts add up to the change.",
        display=Display.TABLE,
        sql="from parts",
        columns=(column("part", "Part"), column("part_ms_per_hour", "Change per hour", "duration")),
        empty="No instance's queries were observed in both periods.",
        half_width=True,
    ),
    Card(
        key="notes",
        title="Limits of this comparison",
        about="What was not observed, and where a number means less than it seems to.",
        display=Display.TABLE,
        sql="from notes",
        columns=(column("note", "Note", "note"),),
        empty="Both periods were observed in full.",
        rows=4,
    ),
    Card(
        key="hours",
        title="Database time by the hour",
        about="The earlier period is drawn on the later one's UTC hours. A gap was not observed.",
        display=Display.LINE,
        sql=_CHART,
        columns=(
            column("hour_at", "Hour", "time"),
            column("after_ms_per_hour", "After", "duration"),
            column("before_ms_per_hour", "Before", "duration"),
        ),
        empty="No queries were observed.",
    ),
)


@cache
def comparison_dashboard() -> Dashboard:
    cards = tuple(
        replace(
            card,
            key=f"compare_{card.key}",
            sql=_with_steps(card.sql),
            columns=tuple(
                replace(each, label=f"{each.label} (UTC)") if each.kind is Kind.TIME else each
                for each in card.columns
            ),
        )
        for card in (*_OPENING, *load_sections())
    )
    return Dashboard("compare", "Compare", "What differs between two periods?", cards)


def _with_steps(sql: str) -> str:
    steps = {"periods": read_sql("metabase_periods.sql"), "instances": instances_sql("true $fleet")}
    steps |= {step: step_sql(step, _narrowing) for step in steps_behind(sql)}
    # The last is read in place, since a materialized one need not keep its order.
    *earlier, last = (f"{name} as materialized (\n{text}\n)" for name, text in steps.items())
    return "with " + ",\n".join([*earlier, last.replace("materialized", "not materialized", 1)]) + f"\n{sql}"


def _narrowing(side: str, days_before: int) -> str:
    """Days are listed, not compared: DuckDB hands a list's range to the scan."""
    first = f"date_trunc('day', started_at) - interval {days_before} day"
    day = f"cast(unnest(range({first}, ended_at, interval 1 day)) as date)"
    return f"dt in (select {day} from periods where side = '{side}')"
