"""The counter rule against a simulated server whose true calls are known."""

import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

import pytest

from tests.dbt.rows import Rows

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("counter_accuracy")]

START = datetime(2026, 3, 1)
DAYS = [START.date() + timedelta(n) for n in range(3)]
TICK = timedelta(seconds=121)
LIST_LENGTH = 100
# One just before midnight, and two close together. Each follows a sample at once: calls made between
# a sample and a restart leave no trace that any rule could read.
RESTART_TICKS = {400, 713, 1500, 1510}
# To a node with higher counters and back. The second time is across midnight, and soon over.
FAILOVER_TICKS = {200, 300, 1429, 1433}
# A hundred times the calls for three hours, with a restart in them.
RUSH_TICKS = range(1480, 1570)

Calls = Counter[tuple[str, date]]


@dataclass
class Series:
    query_id: str
    rate: float
    latency_ms: float
    busy_hour: int
    calls: int = 0
    time_ms: float = 0.0
    on_other_node: tuple[int, float] = (0, 0.0)


@dataclass
class Server:
    rows: Rows = field(default_factory=lambda: Rows({1: "POSTGRESQL"}))
    true_calls: Calls = field(default_factory=Counter)
    ever_cut: set[str] = field(default_factory=set)
    shared: set[str] = field(default_factory=set)


def simulate(seed: int) -> Server:
    rng = random.Random(seed)
    server = Server()
    members = {f"q{n}": rng.choice((1, 1, 1, 2, 3)) for n in range(110)}
    server.shared = {query_id for query_id, count in members.items() if count > 1}
    workload = [
        Series(query_id, rng.lognormvariate(4, 1.5), rng.lognormvariate(1, 1), rng.randrange(24))
        for query_id, count in members.items()
        for _ in range(count)
    ]
    for series in workload:
        series.calls = round(series.rate * 50_000)
        series.time_ms = series.calls * series.latency_ms
        scale = rng.uniform(2, 4)
        series.on_other_node = round(scale * series.calls), scale * series.time_ms

    for tick in range(timedelta(len(DAYS)) // TICK):
        now = START + tick * TICK
        for series in workload:
            if tick in RESTART_TICKS:
                series.calls, series.time_ms = 0, 0.0
            if tick in FAILOVER_TICKS:
                # The calls of this interval cannot be known, and are left out of the truth.
                own = series.calls, series.time_ms
                (series.calls, series.time_ms), series.on_other_node = series.on_other_node, own
            elif tick:
                load = (8 if now.hour == series.busy_hour else 1) * (100 if tick in RUSH_TICKS else 1)
                calls = round(series.rate * rng.uniform(0.5, 1.5) * load)
                series.calls += calls
                series.time_ms += calls * series.latency_ms * rng.uniform(0.8, 1.2)
                server.true_calls[series.query_id, now.date()] += calls
        workload.sort(key=lambda series: -series.time_ms)
        server.ever_cut.update(series.query_id for series in workload[LIST_LENGTH:])
        for series in workload[:LIST_LENGTH]:
            server.rows.add(
                "query_snapshot",
                instance_id=1,
                captured_at=now,
                query_id=series.query_id,
                calls=series.calls,
                total_time_ms=series.time_ms,
                rows_examined=series.calls * 3,
            )
    return server


@pytest.fixture(scope="module")
def server() -> Server:
    return simulate(seed=7)


@pytest.fixture(scope="module")
def counted(server: Server, tmp_path_factory: pytest.TempPathFactory) -> Calls:
    warehouse = server.rows.archived(tmp_path_factory.mktemp("accuracy"))
    warehouse.build(DAYS)
    rows = warehouse.query("select query_id, dt, delta_calls from fct_query_daily")
    return Counter({(query_id, day): calls for query_id, day, calls in rows})


def test_queries_always_on_the_list_are_off_by_under_a_ten_thousandth(server: Server, counted: Calls) -> None:
    listed = {key: calls for key, calls in server.true_calls.items() if key[0] not in server.ever_cut}
    listed_ids = {query_id for query_id, _ in listed}
    assert listed_ids & server.shared
    assert listed_ids - server.shared

    assert max(abs(counted[key] - calls) / calls for key, calls in listed.items()) < 0.0001


def test_under_a_thousandth_of_the_calls_are_invented(server: Server, counted: Calls) -> None:
    assert server.ever_cut & server.shared & {query_id for query_id, _ in counted}

    invented = counted - server.true_calls
    assert invented.total() / server.true_calls.total() < 0.001
