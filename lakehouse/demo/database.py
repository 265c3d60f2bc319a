"""Fills a PostgreSQL database with the fleet, provided that the database is empty or the demo's own."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date

import psycopg2
import pyarrow as pa
import pyarrow.csv
from psycopg2.extensions import cursor as Cursor

from elt.errors import LakehouseError, UsageError, first_line
from lakehouse.demo import simulate
from lakehouse.demo.schema import create_tables, transaction

Progress = Callable[[int, int], None]

_MARKER = "lakehouse_demo"
# Tables and views, but for partitions and what belongs to PostgreSQL or an extension.
_RELATIONS = """
    SELECT c.oid::regclass::text FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
        AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
    ORDER BY 1
"""


def load(
    url: str, today: date, *, afresh: bool = False, progress: Progress = lambda done, total: None
) -> int:
    """Fill the days up to yesterday in one transaction and return the rows added.

    A database filled before gets only the days it lacks, so an archive of it stays true, unless `afresh`.
    """
    try:
        with transaction(url) as cursor:
            cursor.execute("SET LOCAL lock_timeout = '30s'; SET LOCAL DateStyle = ISO")
            own = _own_tables(cursor)
            if own and not afresh:
                cursor.execute(f"SELECT anchor, loaded_until FROM {_MARKER} FOR UPDATE")
                ((anchor, since),) = cursor.fetchall()
                return _fill(cursor, anchor, since, today, progress) if since < today else 0
            if own:
                cursor.execute(f"DROP TABLE {', '.join(own)}")
            _create(cursor, today)
            with _foreign_keys_checked_at_the_end(cursor):
                return _fill(cursor, today, date.min, today, progress)
    except psycopg2.Error as error:
        raise LakehouseError(
            f"Could not fill the demo's database: {first_line(error)}\n"
            "Point LAKEHOUSE_SOURCE_URL at an empty database that its role owns, or use --throw-away."
        ) from error


def _own_tables(cursor: Cursor) -> list[str]:
    """What an earlier demo created here. Anything else means that the database is somebody's."""
    found = _relations(cursor)
    own: list[str] = []
    if _MARKER in found:
        cursor.execute(f"SELECT unnest(tables) FROM {_MARKER}")
        own = [name for (name,) in cursor.fetchall() if name in found]
    if strangers := [name for name in found if name not in own]:
        raise UsageError(
            f"The demo did not create database {cursor.connection.info.dbname} (it holds {strangers[0]}) "
            "and has left it alone.\nUse --throw-away, or point LAKEHOUSE_SOURCE_URL at an empty database."
        )
    return own


def _relations(cursor: Cursor) -> list[str]:
    cursor.execute(_RELATIONS)
    return [name for (name,) in cursor.fetchall()]


def _create(cursor: Cursor, today: date) -> None:
    create_tables(cursor, today)
    cursor.execute(f"CREATE TABLE {_MARKER} (anchor date, loaded_until date, tables text[])")
    cursor.execute(f"INSERT INTO {_MARKER} VALUES (%s, NULL, %s)", (today, _relations(cursor)))
    for table, rows in simulate.registries(today).items():
        _copy(cursor, table, rows)


def _copy(cursor: Cursor, table: str, rows: pa.Table) -> None:
    csv = io.BytesIO()
    pyarrow.csv.write_csv(rows, csv)
    csv.seek(0)
    cursor.copy_expert(f"COPY {table} ({', '.join(rows.column_names)}) FROM STDIN (FORMAT csv, HEADER)", csv)


@contextmanager
def _foreign_keys_checked_at_the_end(cursor: Cursor) -> Iterator[None]:
    """One join for each key is many times faster than a trigger for each row."""
    cursor.execute(
        "SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint"
        " WHERE contype = 'f' AND conparentid = 0"
    )
    keys = cursor.fetchall()
    for table, name, _ in keys:
        cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    yield
    for table, name, definition in keys:
        cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")


def _fill(cursor: Cursor, anchor: date, since: date, until: date, progress: Progress) -> int:
    added = 0
    for number, table in enumerate(simulate.TABLES):
        progress(number, len(simulate.TABLES))
        rows = simulate.rows(table, anchor, since, until)
        _copy(cursor, table, rows)
        cursor.execute(f"ANALYZE {table}")
        added += rows.num_rows
    progress(len(simulate.TABLES), len(simulate.TABLES))
    for table in ("database_instance", "config_snapshot"):
        cursor.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
    cursor.execute(
        "UPDATE backup_policy_entity AS policy SET last_run_at = (SELECT max(started_at) FROM backup_run"
        " WHERE instance_id = policy.instance_id AND backup_type = policy.type)"
    )
    cursor.execute(f"UPDATE {_MARKER} SET loaded_until = %s", (until,))
    return added
