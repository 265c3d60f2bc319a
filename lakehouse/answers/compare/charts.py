"""The geometry of the HTML page's charts, in percent of each chart's width and height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean

from lakehouse.answers.compare.periods import HOUR, Period
from lakehouse.answers.compare.reading import Comparison
from lakehouse.answers.compare.tables import amount
from lakehouse.config.times import show_time
from publish.dashboards.model import Kind

_MOST_COLUMNS = 200
_UNITS_MS = (1, 1000, 60_000, 3_600_000)
_EVENTS = (
    ("marks", "marked_at", "mark", "mark_text"),
    ("config_changes", "changed_at", "config change", "param_name"),
    ("plan_flips", "flipped_at", "plan flip", "title"),
    ("restarts", "hour_at", "restart", "kind"),
    ("outages", "started_at", "outage", "kind"),
)
PARTS = ("calls", "latency", "new", "vanished", "list")


@dataclass(frozen=True)
class Box:
    left: float
    width: float
    # Its CSS class, and its tooltip.
    look: str
    tip: str
    height: float = 100


@dataclass(frozen=True)
class Panel:
    """One period's database time."""

    side: str
    caption: str
    columns: Sequence[Box]
    events: Sequence[Box]
    first: str
    last: str
    width: float


@dataclass(frozen=True)
class Timeline:
    """Both periods on one scale of time and one of height."""

    panels: Sequence[Panel]
    # The labels of the top and the middle.
    top: str
    middle: str
    hours_per_column: int


@dataclass(frozen=True)
class Bar:
    label: str
    figure: str
    boxes: Sequence[Box]
    zero: float


def timeline(comparison: Comparison) -> Timeline:
    longest = max(period.length // HOUR for period, _ in comparison.sides)
    step = next((n for n in (1, 2, 3, 6, 12) if longest <= n * _MOST_COLUMNS), 0)
    step = step or 24 * math.ceil(longest / 24 / _MOST_COLUMNS)
    means = {row["side"]: _means(comparison, row["side"], step) for _, row in comparison.sides}
    top = _round_up(max((value or 0 for values in means.values() for value in values), default=0))
    panels = [
        _panel(comparison, period, row["side"], means[row["side"]], step, longest, top)
        for period, row in comparison.sides
    ]
    return Timeline(panels, amount(top, Kind.DURATION), amount(top / 2, Kind.DURATION), step)


def part_bars(comparison: Comparison) -> list[Bar]:
    parts = zip(PARTS, comparison.rows["parts"], strict=False)
    return _bars([(row["part"], {part: row["part_ms_per_hour"]}) for part, row in parts])


def query_bars(comparison: Comparison, top: int) -> list[Bar]:
    changed = [row for row in comparison.rows["queries"][:top] if row["change_ms_per_hour"]]
    return _bars([(row["title"], {part: row[f"{part}_ms_per_hour"] for part in PARTS}) for row in changed])


def wait_bars(comparison: Comparison, top: int) -> list[Bar]:
    rows = comparison.rows["waits"][:top]
    most = max((row[f"{side}_avg_sessions"] or 0 for row in rows for side in ("before", "after")), default=0)
    bars = []
    for row in rows:
        values = {side: row[f"{side}_avg_sessions"] for side in ("before", "after")}
        words = {side: amount(value, Kind.COUNT) for side, value in values.items()}
        boxes = [
            Box(0, 100 * value / most, f"{side} half", f"{side}: {words[side]} sessions")
            for side, value in values.items()
            if value
        ]
        where = f" on {row['instance_name']}" * (len(comparison.instances) > 1)
        bars.append(Bar(row["event_label"] + where, " → ".join(words.values()), boxes, 0))
    return bars


def _bars(rows: Sequence[tuple[str, dict[str, float]]]) -> list[Bar]:
    """Parts are stacked from a common zero: rises to its right, and falls to its left."""
    rise = max((sum(max(ms, 0) for ms in parts.values()) for _, parts in rows), default=0)
    fall = max((sum(max(-ms, 0) for ms in parts.values()) for _, parts in rows), default=0)
    scale = 100 / (rise + fall or 1)
    bars = []
    for label, parts in rows:
        left = right = fall * scale
        boxes = []
        for part, ms in parts.items():
            if ms:
                left, right = left + min(ms, 0) * scale, right + max(ms, 0) * scale
                start = left if ms < 0 else right - ms * scale
                boxes.append(Box(start, abs(ms) * scale, part, f"{part}: {amount(ms, Kind.DURATION, True)}"))
        bars.append(Bar(label, amount(sum(parts.values()), Kind.DURATION, True), boxes, fall * scale))
    return bars


def _means(comparison: Comparison, side: str, step: int) -> list[float | None]:
    """A column is unknown if most of its hours are."""
    values = [row["ms_per_hour"] for row in comparison.rows["hours"] if row["side"] == side]
    groups = [values[start : start + step] for start in range(0, len(values), step)]
    known = [[value for value in group if value is not None] for group in groups]
    return [
        fmean(some) if 2 * len(some) >= len(group) else None
        for some, group in zip(known, groups, strict=True)
    ]


def _panel(
    comparison: Comparison,
    period: Period,
    side: str,
    means: Sequence[float | None],
    step: int,
    longest: int,
    top: float,
) -> Panel:
    def place(moment: datetime) -> float:
        return 100 * (min(max(moment, period.start), period.end) - period.start) / period.length

    def when(moment: datetime) -> str:
        return show_time(moment, comparison.zone)

    columns = []
    for number, mean in enumerate(means):
        start = period.start + number * step * HOUR
        left, width = place(start), place(start + step * HOUR) - place(start)
        if mean is None:
            columns.append(Box(left, width, "unobserved", f"{when(start)}: not observed"))
        else:
            tip = f"{when(start)}: {amount(mean, Kind.DURATION)} per hour"
            columns.append(Box(left, width, side, tip, 100 * mean / top))
    events = [
        Box(place(row[at]), 0, "event", f"{when(row[at])}: {kind}, {row[what]}")
        for key, at, kind, what in _EVENTS
        for row in comparison.rows[key]
        if row["period"] == side
    ]
    width = 100 * (period.length // HOUR) / longest
    return Panel(
        side, period.describe(comparison.zone), columns, events, when(period.start), when(period.end), width
    )


def _round_up(ms: float) -> float:
    """To a round figure in the unit in which it is shown."""
    if ms <= 0:
        return 1
    unit = max((each for each in _UNITS_MS if each <= ms), default=1)
    power = unit * 10.0 ** math.floor(math.log10(ms / unit))
    return next(power * factor for factor in (1, 1.5, 2, 3, 4, 6, 8, 10, 15) if power * factor >= ms)
