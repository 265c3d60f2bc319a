"""Runs the comparison's steps on the lake. Each becomes a temporary table, so no fact is read twice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from functools import partial
from typing import TYPE_CHECKING, Any

from elt import days
from elt.errors import LakehouseError
from elt.marks import Mark
from elt.sql import literal
from lakehouse.answers.compare.periods import Period, Periods
from publish.compare.sections import load_sections
from publish.compare.sql import STEPS, instances_sql, step_sql
from publish.lake import NOTHING_PUBLISHED
from publish.selection import Chosen, applies_to, require_columns

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Row = dict[str, Any]
_OPENING = ("observed", "summary", "notes", "database_time", "parts", "hours")


@dataclass(frozen=True)
class Comparison:
    # The chosen instances, in words.
    subject: str
    instances: tuple[str, ...]
    periods: Periods
    zone: tzinfo
    # Each step that is shown, with its rows.
    rows: Mapping[str, Sequence[Row]]

    @property
    def sides(self) -> list[tuple[Period, Row]]:
        return list(zip((self.periods.before, self.periods.after), self.rows["observed"], strict=True))

    @property
    def summary(self) -> list[str]:
        return [row["sentence"] for row in self.rows["summary"]]

    @property
    def notes(self) -> list[str]:
        return [*self.periods.remarks, *(row["note"] for row in self.rows["notes"])]


def published_span(con: "DuckDBPyConnection") -> Period:
    for table in ("fct_wait_event_hourly", "fct_restart"):
        require_columns(con, table)
    [(first, last)] = con.execute("select min(dt), max(dt) from pipeline_published_days").fetchall()
    if first is None:
        raise LakehouseError(NOTHING_PUBLISHED)
    return Period(days.start_of(first), days.end_of(last), is_days=True)


def read_comparison(
    con: "DuckDBPyConnection", chosen: Chosen, periods: Periods, marks: Iterable[Mark], zone: tzinfo
) -> Comparison:
    sides = (("before", periods.before), ("after", periods.after))
    bounds = ", ".join(
        f"('{side}', timestamp '{each.start}', timestamp '{each.end}')" for side, each in sides
    )
    tables = {
        "periods": f"from (values {bounds}) as given (side, started_at, ended_at)",
        "instances": instances_sql(f"instance_id = latest_instance_id and {chosen.condition()}"),
        # In place of the lake's table, which lacks the marks made since the last run.
        "fct_mark": _marks_sql(marks, chosen, periods),
    }
    tables |= {step: step_sql(step, partial(_narrowing, chosen, periods)) for step in STEPS}
    for name, sql in tables.items():
        con.execute(f"create temporary table {name} as {sql}")
    shown = (*_OPENING, *(section.key for section in load_sections()))
    names = tuple(sorted({instance.name for instance in chosen.instances}))
    subject = str(chosen) or "the whole fleet"
    return Comparison(subject, names, periods, zone, {step: _rows(con, step) for step in shown})


def _narrowing(chosen: Chosen, periods: Periods, side: str, days_before: int) -> str:
    period = periods.before if side == "before" else periods.after
    first = period.start.date() - timedelta(days_before)
    return f"dt between date '{first}' and date '{period.last_day}' and {chosen.condition()}"


def _marks_sql(marks: Iterable[Mark], chosen: Chosen, periods: Periods) -> str:
    rows = [
        f"({literal(mark.id)}, {instance.id}, timestamp '{mark.marked_at}', {literal(mark.text)}, "
        f"{literal(mark.applies_to)})"
        for mark in marks
        if periods.before.start <= mark.marked_at < periods.after.end
        # One instance is enough to list the mark.
        and (instance := next((each for each in chosen.instances if applies_to(mark.scope, each)), None))
    ]
    values = ", ".join(["('', null::bigint, null::timestamp, '', '')", *rows])
    return f"from (values {values}) as given (mark_id, instance_id, marked_at, mark_text, applies_to)"


def _rows(con: "DuckDBPyConnection", step: str) -> list[Row]:
    result = con.execute(f"from {step}")
    names = [name for name, *_ in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
