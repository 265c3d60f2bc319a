"""Seeded rows for a fleet of any size. Any instance's day can be made without the days before it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from elt.specs import TableSpec

ENGINES = ("MYSQL", "POSTGRESQL", "MSSQL", "ORACLE", "MONGODB")
_RESTART_DAYS = 45
_WORDS = "customer order invoice payment status region created amount product account session item".split()  # noqa: SIM905


@dataclass(frozen=True)
class Fleet:
    instances: int
    # A day of query_snapshot, per instance.
    batches: int = 249
    queries: int = 100
    # Queries that enter each instance's list every midnight, in place of others.
    daily_newcomers: int = 0

    @property
    def ids(self) -> range:
        return range(1, self.instances + 1)


def engine_of(instance: int) -> str:
    return ENGINES[instance % len(ENGINES)]


def rows(fleet: Fleet, spec: TableSpec, instance: int, day: date) -> pa.Table | None:
    """In the order of series, then of time. Each text is held once: written out, a day's can pass 2 GB."""
    made: pa.Table | None = getattr(_Day(fleet, spec, instance, day), spec.name)()
    return made


class _Day:
    def __init__(self, fleet: Fleet, spec: TableSpec, instance: int, day: date) -> None:
        self.fleet, self.spec, self.instance, self.day = fleet, spec, instance, day
        self.engine = engine_of(instance)
        self.number = day.toordinal() % 10_000
        self.era, self.uptime = divmod(self.number + instance, _RESTART_DAYS)
        self.noise = np.random.default_rng([len(spec.name), instance, self.number])
        self.traits = np.random.default_rng([len(spec.name), instance])

    def query_snapshot(self) -> pa.Table:
        count, ticks = self.fleet.queries, self.fleet.batches
        # Two query ids have a second series, and each restart brings five new queries.
        slots = [(slot, self.era if slot < 5 else 0) for slot in (*range(count - 2), 10, 11)]
        slots[20 : 20 + self.fleet.daily_newcomers] = [
            (20 + n, self.number) for n in range(self.fleet.daily_newcomers)
        ]
        ids, texts = zip(*(_query(self.instance, *slot) for slot in slots), strict=True)
        rates, latencies = self.traits.lognormal(9, 2, (count, 1)), self.traits.lognormal(1, 1.5, (count, 1))
        calls = self._counter(rates, ticks)
        # One query in ten slows down as the instance's uptime grows.
        slowing = 1 + (np.arange(count)[:, None] % 10 == 0) * calls / rates / _RESTART_DAYS
        time_ms = (calls + self._counter(rates, ticks)) / 2 * latencies * slowing
        values = {"calls": calls, "total_time_ms": time_ms, "rows_examined": calls * latencies * 9}
        return self._table(count, ticks, values, query_id=ids, query_text=texts)

    def wait_event_snapshot(self) -> pa.Table:
        gauge = self.engine in ("POSTGRESQL", "MONGODB")
        count = 10 if gauge else 50
        rates = self.traits.lognormal(9, 2, (count, 1))
        values = {"wait_count": self._counter(rates, 288), "total_ms": self._counter(rates * 3, 288)}
        if gauge:
            values = {
                "wait_count": 1 + self.noise.poisson(2, (count, 288)),
                "total_ms": np.zeros((count, 288)),
            }
        return self._table(count, 288, values, event_name=_names("wait/io/", count), category=["io"] * count)

    def size_snapshot(self) -> pa.Table:
        size = self.traits.lognormal(12, 2, (200, 1)) * (self.number + self.noise.random((200, 4)))
        values = {"row_estimate": size / 200, "data_bytes": size, "index_bytes": size / 3}
        return self._table(200, 4, values, object_type=["table"] * 200, object_name=_names("table_", 200))

    def index_usage_snapshot(self) -> pa.Table | None:
        if self.engine == "ORACLE":
            return None
        scans = self._counter(self.traits.lognormal(4, 2, (300, 1)), 4) * (np.arange(300)[:, None] >= 10)
        values = {"scan_count": scans, "size_bytes": self.traits.lognormal(17, 2, (300, 1)).repeat(4, 1)}
        names = {"table_name": _names("table_", 300), "index_name": _names("index_", 300)}
        return self._table(300, 4, values, **names, is_unique=[n % 3 == 0 for n in range(300)])

    def health_sample(self) -> pa.Table:
        up = self.noise.random((1, 1440)) > 0.001
        return self._table(1, 1440, {"up": up, "ping_millis": np.where(up, self.noise.poisson(3, 1440), -1)})

    def config_snapshot(self) -> pa.Table:
        changes = (np.arange(24) == 0)[None] * (self.uptime == 0)
        return self._table(1, 24, {"change_count": changes}, param_hash=[f"{self.era:064}"], baseline=[False])

    def config_param_change(self) -> pa.Table | None:
        if self.uptime:
            return None
        change = {"old_value": [str(self.era - 1)], "new_value": [str(self.era)], "change_kind": ["CHANGED"]}
        return self._table(1, 1, {}, snapshot_id=[0], param_name=["work_mem"], **change)

    def plan_snapshot(self) -> pa.Table | None:
        if self.uptime % 5:
            return None
        query = _query(self.instance, 20 + self.uptime % 3, 0)[0]
        return self._table(1, 1, {}, query_id=[query], plan_hash=[f"{self.number:064}"], plan_shape=["Scan"])

    def backup_run(self) -> pa.Table:
        return self._table(1, 1, {}, duration_ms=[60_000], status=["SUCCESS"], backup_type=["FULL"])

    def _counter(self, per_day: NDArray[Any], ticks: int) -> NDArray[Any]:
        steps = self.noise.random((len(per_day), ticks)).cumsum(axis=1)
        return np.asarray(per_day * (self.uptime + steps / steps[:, -1:]))

    def _table(
        self, count: int, ticks: int, values: Mapping[str, NDArray[Any]], **per_series: Any
    ) -> pa.Table:
        series, tick = np.indices((count, ticks)).reshape(2, -1)
        micros = (np.arange(ticks) * 86_400 / ticks + 10 * self.noise.random(ticks)) * 1e6
        batch = (self.number * ticks + tick) * self.fleet.instances + self.instance
        columns = {
            "id": batch * count + series,
            "instance_id": np.full(len(series), self.instance),
            self.spec.time_column: np.datetime64(self.day, "us") + micros.astype(np.int64)[tick],
            **{name: _encoded(each).take(series) for name, each in per_series.items()},
        }
        for name, value in values.items():
            columns[name] = value.ravel() if name.endswith(("_ms", "up")) else value.ravel().astype(np.int64)
        return pa.table({name: columns.get(name, pa.nulls(len(series))) for name in self.spec.names})


def _encoded(values: Sequence[Any]) -> pa.Array:
    return pa.array(values).dictionary_encode() if isinstance(values[0], str) else pa.array(values)


@cache
def _names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{_WORDS[n % len(_WORDS)]}_{n}" for n in range(count)]


@cache
def _query(instance: int, slot: int, era: int) -> tuple[str, str]:
    """An id of the engine's own length, and a text of 250 characters."""
    digest = hashlib.shake_256(f"{instance} {slot} {era}".encode()).digest(64)
    words = [f"{_WORDS[byte % len(_WORDS)]}_{byte // 32}" for byte in digest]
    text = f"SELECT {', '.join(words[:12])} FROM {words[12]} WHERE {' = ? AND '.join(words[13:])}"
    return digest.hex()[: (64, 19, 18, 13, 8)[instance % len(ENGINES)]], text[:250]
