"""Queries, waits and index scans, each counted the way its engine counts."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from lakehouse.demo.model import HISTORY_DAYS, Query
from lakehouse.demo.simulate.timeline import GIB, Floats, Timeline, accumulate, during, factor, hour, whole

# A server has been counting for this long when DBTower first looks.
_EARLIER_HOURS = 500
_PROFILER_WINDOW_DAYS = 3 / 24
_EVICTIONS = np.arange(HISTORY_DAYS - 5.3, -HISTORY_DAYS, -17)

# Event, category, waits an hour, milliseconds each.
_CUMULATIVE_WAITS = {
    "MYSQL": (
        ("wait/io/table/sql/handler", "io", 900_000, 0.21),
        ("wait/io/file/innodb/innodb_log_file", "io", 70_000, 0.9),
        ("wait/lock/table/sql/handler", "lock", 120_000, 0.04),
        ("일부 wait instrument가 꺼져 있습니다", "INFO", 0, 0),
    ),
    "MSSQL": (
        ("PAGEIOLATCH_SH", "IO", 52_000, 4.2),
        ("WRITELOG", "IO", 31_000, 1.6),
        ("LCK_M_X", "Lock", 240, 110),
        ("SOS_SCHEDULER_YIELD", "CPU", 88_000, 0.1),
    ),
    "ORACLE": (
        ("db file sequential read", "User I/O", 210_000, 1.3),
        ("log file sync", "Commit", 19_000, 2.8),
        ("enq: TX - row lock contention", "Application", 60, 420),
    ),
}
# Event, category, sessions or tickets at an average moment.
_GAUGE_WAITS = {
    "POSTGRESQL": (
        ("WalSenderMain", "Activity", 9),
        ("DataFileRead", "IO", 6),
        ("CPU (대기 아님)", "CPU", 3),
        ("transactionid", "Lock", 0.4),
    ),
    "MONGODB": (
        ("globalLock.currentQueue.readers", "QUEUE(현재 대기 수)", 0.3),
        ("globalLock.currentQueue.writers", "QUEUE(현재 대기 수)", 0.1),
        ("wiredTiger.concurrentTransactions.read.out", "TICKET(사용 중)", 4),
        ("wiredTiger.concurrentTransactions.read.available", "TICKET(잔여)", 124),
    ),
}


def queries(timeline: Timeline) -> Iterator[pa.Table]:
    ago = timeline.ticks(60, fine_days=7)
    for query in timeline.instance.queries:
        for calls, time_ms in _series(timeline, ago, query):
            yield timeline.rows(
                timeline.sampled(ago) & ~during(ago, timeline.instance.silent) & (whole(calls) > 0),
                captured_at=timeline.timestamps(ago),
                query_id=timeline.instance.query_id(query.name),
                query_text=query.text,
                calls=whole(calls),
                total_time_ms=time_ms.round(3),
                rows_examined=whole(calls) * query.rows_per_call,
            )


def _series(timeline: Timeline, ago: Floats, query: Query) -> list[Floats]:
    """The calls and the total time of each row that the engine reports for one query id."""
    engine = timeline.instance.engine
    if engine == "MONGODB":
        # Only what the capped profiler collection still holds.
        totals = _counters(timeline, ago, query, 1, [])
        return [totals - [np.interp(-ago - _PROFILER_WINDOW_DAYS, -ago, total) for total in totals]]
    resets = [*timeline.restarts, *timeline.instance.statement_resets]
    if not query.shared:
        return [_counters(timeline, ago, query, 1, resets)]
    # A cached plan or cursor is evicted now and then, and takes its counts with it.
    evictions = list(_EVICTIONS) if engine in ("MSSQL", "ORACLE") else []
    main = _counters(timeline, ago, query, 0.8, resets)
    other = _counters(timeline, ago, query, 0.2, resets + evictions)
    return [main + other] if engine == "ORACLE" else [main, other]


def _counters(timeline: Timeline, ago: Floats, query: Query, share: float, resets: list[float]) -> Floats:
    if query.runs_at is None:
        rhythm = timeline.busyness(ago)
    else:
        weekday, at_hour = query.runs_at
        rhythm = (timeline.weekday(ago) == weekday) * (np.floor(hour(ago)) == at_hour) * timeline.up(ago)
    rate = query.calls_per_hour * share
    expected = rate * rhythm * factor(ago, query.traffic) * timeline.hours_since_last(ago)
    calls = timeline.random(query.name, str(share)).poisson(expected).astype(np.float64)
    latency = _latency(timeline, ago, query)
    earlier = round(rate * _EARLIER_HOURS)
    return np.array(
        [
            accumulate(ago, calls, earlier, resets),
            accumulate(ago, calls * latency, earlier * query.latency_ms, resets),
        ]
    )


def _latency(timeline: Timeline, ago: Floats, query: Query) -> Floats:
    day = np.floor(HISTORY_DAYS - ago).astype(np.int64)
    by_day = timeline.random(query.name, "day").normal(0, query.jitter, HISTORY_DAYS - timeline.end)[day]
    by_tick = timeline.random(query.name, "tick").normal(0, 2 * query.jitter, len(ago))
    creep = -query.creep_pct / 100 * np.maximum(ago, 0)
    swing = np.array(query.daily_swing)[day % len(query.daily_swing)]
    shifts = factor(ago, query.latency + timeline.instance.latency)
    return np.asarray(query.latency_ms * np.exp(by_day + by_tick + creep) * swing * shifts)


def waits(timeline: Timeline) -> Iterator[pa.Table]:
    engine = timeline.instance.engine
    ago = timeline.ticks(60, fine_days=2)
    at, sampled, busyness = timeline.timestamps(ago), timeline.sampled(ago), timeline.busyness(ago)
    for event, category, per_hour, each_ms in _CUMULATIVE_WAITS.get(engine, ()):
        new = timeline.random(event).poisson(per_hour * busyness * timeline.hours_since_last(ago))
        count = accumulate(ago, new.astype(np.float64), per_hour * _EARLIER_HOURS, timeline.restarts)
        total_ms = (count * each_ms).round(3)
        yield timeline.rows(
            sampled,
            captured_at=at,
            event_name=event,
            category=category,
            wait_count=whole(count),
            total_ms=total_ms,
        )
    for event, category, usual in _GAUGE_WAITS.get(engine, ()):
        usually = usual * (np.ones(len(ago)) if "잔여" in category else busyness)
        shifts = [shift for name, shift in timeline.instance.waits if name == event]
        now = timeline.random(event).poisson(usually * factor(ago, shifts))
        # PostgreSQL has a row only for what some session is doing at that moment.
        keep = sampled & (now > 0) if engine == "POSTGRESQL" else sampled
        yield timeline.rows(
            keep, captured_at=at, event_name=event, category=category, wait_count=now, total_ms=0.0
        )


def indexes(timeline: Timeline) -> Iterator[pa.Table]:
    ago = timeline.ticks(360)
    has_sizes = timeline.instance.engine in ("POSTGRESQL", "MONGODB")
    for index in timeline.instance.indexes:
        expected = index.scans_per_hour * timeline.busyness(ago) * timeline.hours_since_last(ago)
        scans = timeline.random(index.table, index.name).poisson(expected).astype(np.float64)
        if index.job_every_days:
            scans += 40 * (
                (hour(ago) < 6) & (np.floor(ago) % index.job_every_days == index.job_every_days // 2)
            )
        yield timeline.rows(
            timeline.sampled(ago) & during(ago, index.exists),
            captured_at=timeline.timestamps(ago),
            table_name=index.table,
            index_name=index.name,
            scan_count=whole(accumulate(ago, scans, index.earlier_scans, timeline.restarts)),
            size_bytes=round(index.gib * GIB) if has_sizes else None,
            is_unique=index.unique,
        )
