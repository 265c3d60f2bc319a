"""The list of queries and a query's history, for a person to read."""

import re
import shlex
from collections.abc import Callable, Sequence
from datetime import UTC, date, timedelta, tzinfo
from itertools import groupby

from lakehouse.answers.document import Document
from lakehouse.answers.queries.search import Found, Period, Row
from lakehouse.answers.queries.sparkline import UNOBSERVED, sparkline
from lakehouse.config.times import show_time
from publish.dashboards.model import Kind
from publish.report.units import in_words, several

_NUMBERS = ("time", "share", "calls", "mean", "days seen")
_LEGEND = f"{UNOBSERVED} is not observed, which is not idle: DBTower keeps each instance's top 100 queries."
_AT_LEAST = "≥ marks a lower bound: calls may be missing, as after a restart."
_NO_CALLS = (
    "0 calls means that its counters stood still. What it did before DBTower first listed it is not counted, "
    "so a statement that ran only once shows 0."
)
_NAMED_INSTANCES = 10


def show_found(page: Document, found: Found, text: str, chosen: str) -> None:
    where = f" ({chosen})" if chosen else ""
    what = f"{found.matches:,} {'query' if found.matches == 1 else 'queries'}"
    if not found.rows:
        nothing = f"No query's text contains '{text}'" if text else f"No query was observed in {found.period}"
        page.paragraph(f"{nothing}{where}.")
    else:
        part = f"The heaviest {len(found.rows)} of " if len(found.rows) < found.matches else ""
        holding = f" with '{text}'" if text else ""
        page.heading(f"{part}{what}{holding}{where}, by total time in {found.period} (UTC days)")
        _list(page, found.rows, found.period)
        page.paragraph(" ".join(["share is of its instance's query time.", _LEGEND, *_caveats(found.rows)]))
    if found.unobserved:
        page.paragraph(f"Not observed in these days: {_some(found.unobserved)}.")
    if found.rows:
        heaviest = shlex.quote(found.rows[0]["query_id"])
        page.paragraph(f"For one query's history: lakehouse queries --id {heaviest}")


def show_histories(
    page: Document, histories: Sequence[Row], period: Period, zone: tzinfo, limit: int
) -> None:
    if len(histories) > 1:
        page.heading(f"Query {histories[0]['query_id']} is on {len(histories)} instances")
        rows = [(each["instance_name"], *_totals(each), each["title"]) for each in histories]
        page.table(("instance", "time", "calls", "mean", "query"), rows, _NUMBERS)
    for history in histories[:limit]:
        page.heading(
            f"Query {history['query_id']} on {history['instance_name']} "
            f"({in_words(history['engine'], Kind.ENGINE)})"
        )
        page.code(history["query_text"] or "(DBTower stored no text)")
        if history["same_text"]:
            others = _some([each["query_id"] for each in history["same_text"]])
            page.paragraph(f"The same text has other ids here: {others}.")
        _load(page, history, period)
        _events(page, history, zone)
    if len(histories) > limit:
        page.paragraph(f"For the history on the other {len(histories) - limit}, add --instance or --limit.")


def _list(page: Document, rows: Sequence[Row], period: Period) -> None:
    cells, width = [], 16 if page.width and page.width < 100 else 31
    for row in rows:
        time, calls, mean = _totals(row)
        trend = sparkline(row["time_ms_by_day"], period.first, period.last, width)
        if not row["days_observed"]:
            trend = f"last seen {row['last_seen_dt'] or row['first_seen_dt']}"
        query_id = row["query_id"]
        if page.width and re.fullmatch("[0-9a-f]{32,}", query_id):
            query_id = query_id[:12]
        share = in_words(row["share_pct"], Kind.PERCENT)
        cells.append([row["instance_name"], time, share, calls, mean, trend, query_id, row["title"]])
    header = ["instance", "time", "share", "calls", "mean", "time, oldest first", "id", "query"]
    if page.width and page.width < 200:
        # Two lines for each query: its numbers, then its id and title.
        header, cells = header[:-1], [[*line[:-2], f"{line[-2]}: {line[-1]}"] for line in cells]
    page.table(header, cells, _NUMBERS)


def _caveats(rows: Sequence[Row]) -> list[str]:
    has_bound = any(row["is_lower_bound"] for row in rows)
    has_zero = any(row["calls"] == 0 and not row["is_lower_bound"] for row in rows)
    return [_AT_LEAST] * has_bound + [_NO_CALLS] * has_zero


def _totals(row: Row) -> tuple[str, str, str]:
    bound = "≥ " if row["is_lower_bound"] else ""
    return (
        bound + in_words(row["total_time_ms"], Kind.DURATION),
        bound + in_words(row["calls"], Kind.COUNT),
        in_words(row["avg_latency_ms"], Kind.DURATION),
    )


def _load(page: Document, history: Row, period: Period) -> None:
    if not (days := history["days"]):
        page.paragraph(f"It was first seen on {history['first_seen_dt']}, and has no figures in {period}.")
        return
    first, (time, calls, mean) = days[0]["dt"], _totals(history)
    page.paragraph(
        f"First seen on {history['first_seen_dt']}. On {several(len(days), 'UTC day')} from {first} to "
        f"{history['last_seen_dt']}: {calls} calls and {time} in all{f', {mean} a call' if mean else ''}."
    )
    width = min(60, (page.width or 80) - 24)
    lines = []
    for label, column, kind in (
        ("time", "total_time_ms", Kind.DURATION),
        ("calls", "calls", Kind.COUNT),
        ("mean", "avg_latency_ms", Kind.DURATION),
    ):
        values = {day["dt"]: day[column] for day in days if day[column] is not None}
        highest = in_words(max(values.values(), default=None), kind)
        lines.append((label, sparkline(values, first, period.last, width), highest))
    page.table(("", str(Period(first, period.last)), "highest day"), lines)
    unit, start_of = _unit((period.last - first).days + 1)
    groups = [(start, list(group)) for start, group in groupby(days, lambda day: start_of(day["dt"]))]
    rows = [(str(start), str(len(group)), *_totals(_sum(group))) for start, group in groups]
    page.table((unit, "days seen", "time", "calls", "mean"), rows, _NUMBERS)
    has_gaps = len(days) <= (period.last - first).days
    if notes := [_LEGEND] * has_gaps + _caveats([history]):
        page.paragraph(" ".join(notes))


def _unit(days: int) -> tuple[str, Callable[[date], object]]:
    """What a row of the table covers, so that it fits on a screen."""
    if days <= 31:
        return "day", lambda day: day
    if days <= 26 * 7:
        return "week of", lambda day: day - timedelta(day.weekday())
    return "month", lambda day: f"{day:%Y-%m}"


def _sum(days: Sequence[Row]) -> Row:
    timed = [day for day in days if day["avg_latency_ms"] is not None]
    timed_calls = sum(day["latency_calls"] for day in timed)
    timed_ms = sum(day["avg_latency_ms"] * day["latency_calls"] for day in timed)
    return {
        "total_time_ms": sum(day["total_time_ms"] for day in days),
        "calls": sum(day["calls"] for day in days),
        "avg_latency_ms": timed_ms / timed_calls if timed_calls else None,
        "is_lower_bound": any(day["is_lower_bound"] for day in days),
    }


def _events(page: Document, history: Row, zone: tzinfo) -> None:
    shifts = [_shift(each, zone) for each in history["shifts"]] + [
        each["reason"] for each in history["traffic"]
    ]
    plans = [
        f"{each['plan_hash'][:8]}, first captured at {show_time(each['first_captured_at'], zone)}: "
        f"{each['plan_shape'] or 'no shape was stored'}"
        for each in history["plans"]
    ] + [
        f"{show_time(each['flipped_at'], zone)}, from {each['prev_plan_hash'][:8]} to "
        f"{each['new_plan_hash'][:8]}, {each['verdict'].lower()}: {each['reason']}"
        for each in history["plan_flips"]
    ]
    for title, items, none in (
        ("Shifts", shifts, "no lasting change in latency or calls was found."),
        ("Plans", plans, "none on record. DBTower captures a plan only when a query looks slow."),
    ):
        page.paragraph(f"{title}: {'' if items else none}")
        if items:
            page.items(items)
    if findings := [
        f"{each['finding_id']} ({each['severity']}, {each['state']})" for each in history["findings"]
    ]:
        page.paragraph(f"Open findings: {', '.join(findings)}. To see one: lakehouse findings ID")


def _shift(shift: Row, zone: tzinfo) -> str:
    """Its reason gives times in UTC, and names the first suspect."""
    local = "" if zone is UTC else f"{show_time(shift['onset_at'], zone)}: "
    others = "; ".join(each for each in shift["suspects"].split("; ") if each not in shift["reason"])
    return f"{local}{shift['reason']}" + (f" Other suspects: {others}." if others else "")


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMED_INSTANCES
    return ", ".join(names[:_NAMED_INSTANCES]) + (f" and {more} more" if more > 0 else "")
