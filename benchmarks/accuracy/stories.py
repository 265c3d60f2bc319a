"""Queries with realistic noise, some with a planted slowdown and some with a look-alike."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Floats = NDArray[np.float64]

QUERIES_AN_INSTANCE = 100
# In turn. Those in SLOWER are slower at the end, and must be findings. No other may be.
STORIES = (
    *("steady",) * 10,
    *("step", "step", "recent step", "creep", "step after a bad day", "nightly job", "new id"),
    *("incident", "fixed", "fixed after weeks", "month end", "sundays", "faster", "slight"),
)
SLOWER = {"step", "recent step", "creep", "step after a bad day", "nightly job", "new id"}


@dataclass(frozen=True)
class Query:
    """Calls and mean latency for each hour of the history."""

    instance_id: int
    name: str
    calls: Floats
    latency_ms: Floats
    story: str = "steady"
    # The first hour of its step.
    onset: int | None = None
    # From this hour on it has another id.
    renamed: int | None = None
    rows_per_call: Floats | int = 1

    @property
    def query_id(self) -> str:
        return self.name if self.renamed is None else f"{self.name} again"


@dataclass(frozen=True)
class History:
    start: datetime
    days: int

    @property
    def hours(self) -> NDArray[np.int64]:
        return np.arange(24 * self.days)

    @property
    def times(self) -> NDArray[np.datetime64]:
        return np.datetime64(self.start, "us") + self.hours.astype("timedelta64[h]")

    @property
    def weekdays(self) -> NDArray[np.int64]:
        """Monday is 0."""
        return np.asarray((self.start.weekday() + self.hours // 24) % 7)

    @property
    def days_left_in_month(self) -> NDArray[np.int64]:
        """1 on a month's last day."""
        next_months = (self.times.astype("datetime64[M]") + 1).astype("datetime64[D]")
        return np.asarray((next_months - self.times.astype("datetime64[D]")).astype(np.int64))

    def ago(self, days: float) -> int:
        return round(24 * (self.days - days))

    def at(self, hour: int) -> datetime:
        return self.start + timedelta(hours=hour)

    def factor(self, size: float, since: int, until: int | None = None) -> Floats:
        result = np.ones(len(self.hours))
        result[since:until] = size
        return result

    def snapshots(self, query: Query, sampled: NDArray[np.bool_] | None = None) -> pa.Table:
        """The cumulative counters that DBTower would store, once at the end of each sampled hour."""
        parts = []
        spans = [(query.name, 0, query.renamed), (query.query_id, query.renamed, None)]
        for query_id, since, until in spans[: 1 if query.renamed is None else 2]:
            is_own = np.zeros(len(self.hours), dtype=bool)
            is_own[since:until] = True
            calls = query.calls * is_own
            keep = is_own & (calls.cumsum() > 0) & (True if sampled is None else sampled)
            columns = {
                "captured_at": self.times + np.timedelta64(59, "m"),
                "calls": calls.cumsum().astype(np.int64),
                "total_time_ms": (calls * query.latency_ms).cumsum(),
                "rows_examined": (calls * query.rows_per_call).cumsum().astype(np.int64),
            }
            same = {
                "instance_id": query.instance_id,
                "query_id": query_id,
                "query_text": f"select {query.name}",
            }
            parts.append(
                pa.table(
                    {name: values[keep] for name, values in columns.items()}
                    | {name: pa.repeat(value, int(keep.sum())) for name, value in same.items()}
                )
            )
        return pa.concat_tables(parts)


# Gives a query's load and the noise in its latency, both as hourly factors around 1.
Noise = Callable[[np.random.Generator, History], tuple[Floats, Floats]]


def seeded_noise(rng: np.random.Generator, history: History) -> tuple[Floats, Floats]:
    """Daily and weekly load with holidays, and noise with heavy tails and a memory of hours and of days."""
    hour, day = history.hours % 24, history.hours // 24
    load = np.exp(rng.uniform(0.3, 1) * np.cos(2 * np.pi * (hour - rng.uniform(0, 24)) / 24))
    load *= np.where(history.weekdays >= 5, rng.uniform(0.35, 1.1), 1)
    load *= np.where(rng.random(history.days) < 0.02, 0.4, 1)[day]
    by_hour = _wander(rng, len(hour), memory=rng.uniform(0.3, 0.9), spread=rng.uniform(0.04, 0.25))
    by_day = _wander(rng, history.days, memory=rng.uniform(0.2, 0.7), spread=rng.uniform(0.01, 0.08))
    spikes = np.where(rng.random(len(hour)) < 0.004, rng.uniform(2, 10, len(hour)), 1)
    return load / np.median(load), np.exp(by_hour + by_day[day]) * spikes


def _wander(rng: np.random.Generator, length: int, memory: float, spread: float) -> Floats:
    """An autoregressive series with Student's t shocks, whose standard deviation is `spread`."""
    shocks = rng.standard_t(4, length) * spread * np.sqrt((1 - memory**2) / 2)
    return np.convolve(shocks, memory ** np.arange(60))[:length]


def plant(seed: int, history: History, count: int, noise: Noise = seeded_noise) -> list[Query]:
    return [_query(np.random.default_rng([seed, number]), history, number, noise) for number in range(count)]


def sampled_hours(seed: int, history: History, instance_id: int) -> NDArray[np.bool_]:
    """All but a few gaps in the collection, from an hour to two days long."""
    rng, sampled = np.random.default_rng([seed, instance_id, 1]), np.ones(len(history.hours), dtype=bool)
    for length in (1, 3, 9, 48):
        since = rng.integers(24, history.ago(6))
        sampled[since : since + length] = False
    return sampled


def _query(rng: np.random.Generator, history: History, number: int, noise: Noise) -> Query:
    story = STORIES[number % len(STORIES)]
    load, wobble = noise(rng, history)
    calls = rng.poisson(10 ** rng.uniform(2.7, 4.5) * load).astype(np.float64)
    latency = 10 ** rng.uniform(0.7, 2.5) * load**0.3 * wobble
    factor, onset = _story(rng, history, story)
    if story == "nightly job":
        calls, latency = (history.hours % 24 == 2) * 1.0, 1_200_000 * wobble
    instance_id = 1 + number // QUERIES_AN_INSTANCE
    renamed = onset if story == "new id" else None
    return Query(instance_id, f"q{number}", calls, latency * factor, story, onset, renamed)


def _story(rng: np.random.Generator, history: History, story: str) -> tuple[Floats, int | None]:
    """The factor on its latency, and the onset if it is a step that lasts and can be dated to the hour."""
    size, large = rng.choice([1.5, 1.5, 2, 3, 10]), rng.uniform(2, 12)
    longest = history.days - 14
    onset = history.ago(rng.uniform(5, longest))
    match story:
        case "step" | "new id":
            return history.factor(size, onset), onset
        case "recent step":
            onset = history.ago(rng.uniform(2, 4))
            return history.factor(max(size, 2), onset), onset
        case "step after a bad day":
            bad = onset - 24 * int(rng.integers(5, 14))
            return history.factor(size, onset) * history.factor(large, bad, bad + 24), onset
        case "creep":
            since = history.ago(rng.uniform(0.6, 1) * min(history.days, 150))
            share = np.maximum(history.hours - since, 0) / (len(history.hours) - since)
            return rng.uniform(1.5, 3) ** share, None
        case "nightly job":
            return history.factor(large, onset), None
        case "incident":
            since = history.ago(rng.uniform(1, 10))
            return history.factor(large, since, since + int(rng.integers(3, 20))), None
        case "fixed":
            until = history.ago(rng.uniform(3, 7))
            return history.factor(large, until - int(rng.integers(72, 170)), until), None
        case "fixed after weeks":
            return history.factor(
                size, history.ago(rng.uniform(0.7, 1) * longest), history.ago(3 + longest / 9)
            ), None
        case "month end":
            return np.where(history.days_left_in_month <= rng.integers(1, 4), large, 1), None
        case "sundays":
            return np.where(history.weekdays == 6, large, 1), None
        case "faster":
            return history.factor(1 / size, onset), None
        case "slight":
            return history.factor(1.1, onset), None
    return np.ones(len(history.hours)), None
