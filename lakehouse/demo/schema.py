"""DBTower's tables and its retention, for the demo and the tests."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from importlib.resources import files

import psycopg2
from psycopg2.extensions import cursor as Cursor

from elt import clock

_PARTITIONED = ("query_snapshot", "health_sample")
_PARTITIONED_DAYS = 215
# Stated here and not taken from the specs, so that a wrong spec shows up against it.
_RETENTION = {
    "query_snapshot": ("captured_at", 7),
    "wait_event_snapshot": ("captured_at", 7),
    "size_snapshot": ("captured_at", 7),
    "index_usage_snapshot": ("captured_at", 7),
    "health_sample": ("sampled_at", 35),
    "config_snapshot": ("captured_at", 365),
}
_PRUNE_PLANS = """
    DELETE FROM plan_snapshot WHERE captured_at < %s AND id IN (
        SELECT id FROM (
            SELECT id,
                row_number() OVER (PARTITION BY instance_id, query_id ORDER BY captured_at DESC, id DESC)
            FROM plan_snapshot
        ) AS ranked WHERE row_number > 20
    )
"""


@contextmanager
def transaction(url: str) -> Iterator[Cursor]:
    with closing(psycopg2.connect(url, connect_timeout=5, client_encoding="UTF8")) as connection, connection:
        yield connection.cursor()


def create_schema(url: str) -> None:
    with transaction(url) as cursor:
        create_tables(cursor, clock.now().date())


def create_tables(cursor: Cursor, today: date) -> None:
    """Monthly partitions run from seven months back to next month. Other rows go to the default one."""
    cursor.execute(files(__package__).joinpath("schema.sql").read_text("utf-8"))
    month = (today - timedelta(days=_PARTITIONED_DAYS)).replace(day=1)
    while month <= _next_month(today):
        for table in _PARTITIONED:
            cursor.execute(
                f"CREATE TABLE {table}_{month:y%Ym%m} PARTITION OF {table} FOR VALUES FROM (%s) TO (%s)",
                (str(month), str(_next_month(month))),
            )
        month = _next_month(month)


def purge(url: str, now: datetime) -> None:
    """Do DBTower's sweeps at `now` (UTC if naive). The cutoff rolls, so the oldest day is left in part."""
    if now.tzinfo is not None:
        now = now.astimezone(UTC).replace(tzinfo=None)
    with transaction(url) as cursor:
        for table, (column, days) in _RETENTION.items():
            cursor.execute("SELECT to_regclass(%s)", (table,))
            if cursor.fetchall() == [(None,)]:
                continue  # an older DBTower
            cutoff = now - timedelta(days=days)
            _drop_expired_months(cursor, table, cutoff.date())
            cursor.execute(f"DELETE FROM {table} WHERE {column} < %s", (cutoff,))
        cursor.execute(_PRUNE_PLANS, (now - timedelta(hours=48),))


def _drop_expired_months(cursor: Cursor, table: str, cutoff: date) -> None:
    cursor.execute(
        "SELECT relname FROM pg_inherits JOIN pg_class ON pg_class.oid = inhrelid"
        " WHERE inhparent = %s::regclass AND relname ~ '_y[0-9]{4}m[0-9]{2}$' AND right(relname, 8) < %s",
        (table, f"{cutoff:y%Ym%m}"),
    )
    for (partition,) in cursor.fetchall():
        cursor.execute(f"DROP TABLE {partition}")


def _next_month(day: date) -> date:
    return (day.replace(day=1) + timedelta(days=32)).replace(day=1)
