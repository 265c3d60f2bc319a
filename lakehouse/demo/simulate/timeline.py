"""One instance's past: when it was sampled, how busy it was, and when it was away."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lakehouse.demo.model import HISTORY_DAYS, Instance, Shift, Span

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

GIB = 2**30
_SEED = 7
_MINUTES_A_DAY = 1440
_WEEKDAY_TRAFFIC = np.array([0.7, 1.1, 1.1, 1.1, 1.1, 1.1, 0.8])


@dataclass(frozen=True)
class Timeline:
    """Times are arrays of days before `anchor`, oldest first.

    With a later `until` the past stays the same, row for row, and the fleet lives on.
    """

    instance: Instance
    anchor: date
    until: date

    @property
    def end(self) -> int:
        return (self.anchor - self.until).days

    def random(self, *purpose: str) -> np.random.Generator:
        """Draw from it only once: a second draw would depend on the length of the first."""
        return np.random.default_rng([_SEED, self.instance.id, zlib.crc32("/".join(purpose).encode())])

    def ticks(self, minutes: int, *, fine_days: int = 0) -> Floats:
        """A tick just short of every so many minutes since registration, and every five in the last days."""
        switch = fine_days if fine_days else self.end
        coarse = np.arange(HISTORY_DAYS * _MINUTES_A_DAY, switch * _MINUTES_A_DAY, -minutes) - minutes
        fine = np.arange(switch * _MINUTES_A_DAY, self.end * _MINUTES_A_DAY, -5) - 5
        marks = np.concatenate([coarse, fine])
        # One clock for the whole fleet, drifting as DBTower's does.
        drift = np.random.default_rng([_SEED, minutes]).uniform(0.1, 0.4, len(marks))
        ago: Floats = (marks + drift) / _MINUTES_A_DAY
        return ago[ago < self.instance.registered]

    def hours_since_last(self, ago: Floats) -> Floats:
        return -24 * np.diff(ago, prepend=self.instance.registered)

    def up(self, ago: Floats) -> Mask:
        return ~during(ago, *(outage.span for outage in self.instance.outages))

    def collecting(self, ago: Floats) -> Mask:
        return ~during(ago, self.instance.paused)

    def sampled(self, ago: Floats) -> Mask:
        return self.up(ago) & self.collecting(ago)

    @property
    def restarts(self) -> list[float]:
        return [outage.span.until for outage in self.instance.outages if outage.restart]

    def weekday(self, ago: Floats) -> NDArray[np.int64]:
        """Sunday is 0."""
        return (self.anchor.isoweekday() + np.floor(-ago).astype(np.int64)) % 7

    def busyness(self, ago: Floats) -> Floats:
        """About 1 on average: an afternoon peak, quiet nights and weekends, and 0 while down."""
        daily = 1 + 0.6 * np.cos(2 * np.pi * (hour(ago) - 14) / 24)
        return np.asarray(daily * _WEEKDAY_TRAFFIC[self.weekday(ago)] * self.up(ago))

    def timestamps(self, ago: Floats | float) -> Any:
        return np.datetime64(self.anchor, "us") - np.round(ago * 86_400e6).astype("timedelta64[us]")

    def rows(self, keep: Mask, **columns: Any) -> pa.Table:
        """The instance's rows at the ticks to keep. A value that is no array is repeated."""
        count = int(keep.sum())
        return pa.table(
            {
                name: pa.array(value[keep]) if isinstance(value, np.ndarray) else pa.repeat(value, count)
                for name, value in {"instance_id": self.instance.id, **columns}.items()
            }
        )


def hour(ago: Floats) -> Floats:
    return -ago % 1 * 24


def whole(values: Floats) -> NDArray[np.int64]:
    return np.round(values).astype(np.int64)


def during(ago: Floats, *spans: Span | Shift | None) -> Mask:
    inside = np.zeros(len(ago), dtype=bool)
    for span in spans:
        if span is not None:
            inside |= (ago <= span.since) & (ago > span.until)
    return inside


def factor(ago: Floats, shifts: Iterable[Shift]) -> Floats:
    result = np.ones(len(ago))
    for shift in shifts:
        result[during(ago, shift)] *= shift.factor
    return result


def accumulate(ago: Floats, increments: Floats, earlier: float, resets: Iterable[float]) -> Floats:
    """A counter that stood at `earlier` before the first tick, and starts from zero at each reset."""
    total = earlier + np.cumsum(increments)
    for reset in sorted(resets, reverse=True):
        first = int(np.sum(ago > reset))
        if 0 < first < len(ago):
            total[first:] -= total[first - 1]
    return total
