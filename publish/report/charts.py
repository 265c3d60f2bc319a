"""A chart card's rows in the form of release 0.1.0, for programs that read them. The page uses `series`."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import Any, TypedDict

from publish.dashboards.model import Card, Column, Stroke
from publish.report import units

Row = Mapping[str, Any]
_EPOCH = date(1970, 1, 1).toordinal()
# These run straight, so a point a week draws them.
_STRAIGHT = (Stroke.FORECAST, Stroke.EDGE, Stroke.LIMIT)


class Series(TypedDict):
    # The first point's day, counted from 1970, then the days from each point to the next.
    x: list[int]
    y: list[float]
    notes: list[str]


class Subject(TypedDict):
    key: str
    instance: str
    name: str
    caption: str
    unit: str
    series: list[Series]


class Chart(TypedDict):
    display: str
    axis: str
    kind: str
    log: bool
    labels: list[str]
    strokes: list[str]
    subjects: list[Subject]


def subject_key(row: Row) -> str:
    return f"{row.get('instance_id')}/{row.get('query_id') or ''}"


def chart(card: Card, subjects: Sequence[Row] | None, rows: Sequence[Row]) -> Chart | None:
    if not rows:
        return None
    points = defaultdict(list)
    for row in rows:
        points[row.get("position")].append(row)
    named = sorted(subjects, key=lambda subject: subject["position"]) if subjects else [{}]
    axis, *series = card.columns
    return Chart(
        display=card.display,
        axis=axis.kind,
        kind=series[0].kind,
        log=card.log_scale,
        labels=[column.label for column in series],
        strokes=[column.stroke for column in series],
        subjects=[_subject(card, subject, points[subject.get("position")]) for subject in named],
    )


def _subject(card: Card, subject: Row, rows: list[Row]) -> Subject:
    axis, *columns = card.columns
    rows.sort(key=lambda row: row[axis.name])
    known = {column: [row for row in rows if _is_known(row[column.name])] for column in columns}
    largest = max((float(row[column.name]) for column in columns for row in known[column]), default=0)
    size, unit = units.unit_for(largest, columns[0].kind)
    return Subject(
        key=subject_key(subject),
        instance=subject.get("instance_name", ""),
        name=units.text(subject.get("subject", ""))[:120],
        caption=units.text(subject.get("caption") or ""),
        unit=unit,
        series=[_series(axis, column, known[column], size) for column in columns],
    )


def _is_known(value: Any) -> bool:
    return value is not None and math.isfinite(value)


def _series(axis: Column, column: Column, rows: list[Row], size: float) -> Series:
    if column.stroke in _STRAIGHT:
        rows = [*rows[:-1:7], *rows[-1:]]
    days = [_EPOCH, *(row[axis.name].toordinal() for row in rows)]
    return Series(
        x=[later - earlier for earlier, later in pairwise(days)],
        y=[float(f"{float(row[column.name]) / size:.5g}") for row in rows],
        notes=[units.text(row[f"{column.name}_note"]) for row in rows if column.stroke is Stroke.MARK],
    )
