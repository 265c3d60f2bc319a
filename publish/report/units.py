"""Values as a person would write them."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, tzinfo
from typing import Any

from publish.dashboards.model import Kind
from publish.dashboards.words import ENGINES, STATUSES

Unit = tuple[float, str]

_BYTES = [(1024.0**power, f" {name}") for power, name in enumerate(("B", "KiB", "MiB", "GiB", "TiB", "PiB"))]
_DURATIONS = [(1.0, " ms"), (1000.0, " s"), (60_000.0, " min"), (3_600_000.0, " h")]
_LADDERS = {Kind.BYTES: _BYTES, Kind.DURATION: _DURATIONS, Kind.LATENCY: _DURATIONS[:1]}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
# Control characters, and those that would reorder the text around them.
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def in_words(value: Any, kind: Kind, zone: tzinfo | None = None) -> str:
    """Empty if the value is unknown, which is not zero. A time is given in `zone`, with the zone's name."""
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if kind is Kind.TIME and zone:
        return time(value, zone)
    return _WRITERS.get(kind, text)(value)


def unit_for(largest: float, kind: Kind) -> Unit:
    """What a chart divides by, and the name of the result."""
    return _fitting(largest, _LADDERS.get(kind, [(1.0, "%")]))


def text(value: object) -> str:
    return _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", str(value))


def day(value: date) -> str:
    return f"{value.day} {_MONTHS[value.month - 1]} {value.year}"


def month(value: date) -> str:
    return f"{_MONTHS[value.month - 1]} {value.year}"


def time(value: datetime, zone: tzinfo | None = None) -> str:
    """`value` is in UTC."""
    if zone:
        local = value.replace(tzinfo=UTC).astimezone(zone)
        return f"{time(local)} {local.tzname()}"
    return f"{day(value)}, {value:%H:%M}"


def several(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def _figure(value: float) -> str:
    """Three significant digits, and more only before the point."""
    if not value:
        return "0"
    decimals = max(0, 2 - math.floor(math.log10(abs(value))))
    written = f"{value:,.{decimals}f}"
    return written.rstrip("0").rstrip(".") if decimals else written


def _fitting(value: float, ladder: Sequence[Unit]) -> Unit:
    return max((unit for unit in ladder if unit[0] <= abs(value)), default=ladder[0])


def _scaled(value: Any, ladder: Sequence[Unit]) -> str:
    size, name = _fitting(float(value), ladder)
    return _figure(float(value) / size) + name


def _percent(value: Any) -> str:
    """Only all of it reads 100%."""
    rounded = round(float(value), 1)
    return f"{min(rounded, 99.9) if value < 100 else rounded:,g}%"


def _uptime(value: Any) -> str:
    """Rounded down, so that a missed target never reads as met."""
    return f"{math.floor(round(float(value) * 1000, 4)) / 1000:g}%"


_WRITERS: dict[Kind, Callable[[Any], str]] = {
    Kind.ENGINE: lambda code: ENGINES.get(code) or text(code),
    Kind.STATUS: lambda code: STATUSES[code][0] if code in STATUSES else text(code),
    Kind.DAY: day,
    Kind.MONTH: month,
    Kind.TIME: time,
    Kind.COUNT: lambda value: f"{value:,}" if isinstance(value, int) else _figure(float(value)),
    Kind.BYTES: lambda value: _scaled(value, _BYTES),
    Kind.BYTES_A_DAY: lambda value: _scaled(value, _BYTES) + "/day",
    Kind.LATENCY: lambda value: _figure(float(value)) + " ms",
    Kind.DURATION: lambda value: _scaled(value, _DURATIONS),
    Kind.PERCENT: _percent,
    Kind.UPTIME: _uptime,
    Kind.CHANGE: lambda value: f"{round(value):+,}%" if round(value) else "0%",
    Kind.DAYS: lambda value: several(math.floor(float(value) + 0.5), "day"),
    Kind.HOURS: lambda value: _figure(float(value)) + " h",
    Kind.MINUTES: lambda value: _figure(float(value)) + " min",
}
