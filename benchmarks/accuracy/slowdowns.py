"""Scores the findings of the real dbt project against planted slowdowns, beside Apache Otava."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import pyarrow as pa

from benchmarks.accuracy import otava
from benchmarks.accuracy.stories import SLOWER, History, Query, plant, sampled_hours
from benchmarks.accuracy.warehouse import Warehouse
from benchmarks.measuring import Figure

_SEED = 2026
# On a month's last day, so that its month ends look like steps.
_HISTORY = History(datetime(2026, 4, 3), days=120)


@dataclass(frozen=True)
class Score:
    """In percent."""

    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def score(flagged: Set[str], slower: Set[str]) -> Score:
    right = len(flagged & slower)
    return Score(100 * right / max(len(flagged), 1), 100 * right / len(slower))


def figures(folder: Path, count: int) -> Iterator[Figure]:
    queries = plant(_SEED, _HISTORY, count)
    warehouse = _build(folder, queries)
    slower = {query.query_id for query in queries if query.story in SLOWER}
    steady = {query.query_id for query in queries if query.story == "steady"}
    flagged = {
        name for (name,) in warehouse.query("select query_id from mart_findings where query_id is not null")
    }
    shifts = warehouse.query("select query_id, onset_at from mart_query_shift")
    steps = {query.query_id: _HISTORY.at(query.onset) for query in queries if query.onset}
    dated = {name for name, at in shifts if name in steps and abs(at - steps[name]) <= timedelta(hours=6)}
    ours = score(flagged, slower)

    yield Figure("Slowdown findings that are false", 100 - ours.precision, "the limit", 5, "%", 1)
    yield Figure(f"Slowdowns missed, of {len(slower)}", 100 - ours.recall, "the limit", 7, "%", 1)
    undated = 100 - 100 * len(dated) / len(steps)
    yield Figure(f"Steps not dated within six hours, of {len(steps)}", undated, "the limit", 15, "%", 1)
    disturbed = 100 * len(steady & {name for name, _ in shifts}) / len(steady)
    yield Figure(f"Steady queries with any shift, of {len(steady)}", disturbed, "the limit", 0.5, "%", 1)

    rivals = _otava_f1s(folder, warehouse, slower)
    yield Figure("Otava's F1, with its defaults", rivals[0], "ours", ours.f1, "%", 1)
    yield Figure(f"Otava's F1, at the best of {len(rivals)} settings", max(rivals), "ours", ours.f1, "%", 1)


def _build(folder: Path, queries: Sequence[Query]) -> Warehouse:
    engines = {query.instance_id: "MYSQL" for query in queries}
    warehouse = Warehouse.under(folder, engines)
    registered = {"type": "MYSQL", "created_at": _HISTORY.start, "seen_at": _HISTORY.start}
    instances = [{"id": instance, "name": f"db-{instance}", **registered} for instance in engines]
    warehouse.add("database_instance", pa.Table.from_pylist(instances))
    sampled = {instance: sampled_hours(_SEED, _HISTORY, instance) for instance in engines}
    snapshots = [_HISTORY.snapshots(query, sampled[query.instance_id]) for query in queries]
    warehouse.add("query_snapshot", pa.concat_tables(snapshots))
    warehouse.build(_HISTORY.at(hour).date() for hour in range(0, 24 * _HISTORY.days, 24))
    return warehouse


def _otava_f1s(folder: Path, warehouse: Warehouse, slower: Set[str]) -> list[float]:
    """It is given each query's days joined across a new id, which it could not do by itself."""
    detect = otava.install(folder / "otava")
    series = warehouse.query(
        "select arg_max(query_id, dt), list(avg_latency_ms order by dt) from fct_query_daily"
        " join dim_query using (instance_id, query_id) where delta_calls > 0 group by query_text"
    )
    return [
        score({name for name, days in series if otava.is_slower(detect, days, setting)}, slower).f1
        for setting in otava.SETTINGS
    ]
