"""Replaces DBTower's long-term baseline with the lake's, in one transaction."""

from pathlib import Path

from elt.errors import LakehouseError, UsageError
from elt.postgres import Dsn, Session
from elt.sql import literal
from elt.storage.locks import scratch_folder
from publish.lake import NOTHING_PUBLISHED, Lake, connect

TABLE = "baseline_longterm"
_MART = "mart_baseline_longterm"
_COLUMNS = "instance_id, query_id, dow, hour, mean_delta_calls, stddev_delta_calls, observations"


def replace_baseline(lake: Lake, target: Dsn) -> int:
    """The number of rows written. An empty baseline is written too: DBTower never ages out a stale one."""
    with scratch_folder(lake.workdir / "scratch") as scratch:
        # On disk first, so that DBTower's transaction never waits on our storage.
        rows, files = _export(lake, scratch / "baseline")
        with Session(target, "write-back database", lake.timeout, read_only=False) as session:
            require_table(session)
            session.execute("begin")
            # Holds off another write-back but no reader. TRUNCATE would block readers, or show them nothing.
            session.execute(f"lock table {TABLE} in exclusive mode")
            session.execute(f"delete from {TABLE} where instance_id <> all(%s::bigint[])", (list(files),))
            # An instance at a time, so that no statement's length grows with the fleet.
            for instance, paths in files.items():
                session.execute(f"delete from {TABLE} where instance_id = %s", (instance,))
                for path in paths:
                    with path.open("rb") as file:
                        session.copy(f"copy {TABLE} ({_COLUMNS}, computed_at) from stdin (format csv)", file)
            session.execute("commit")
    return rows


def require_table(session: Session) -> None:
    if session.execute("select to_regclass(%s)", (TABLE,)) == [(None,)]:
        raise UsageError(
            f"The role sees no {TABLE} table at {session.dsn}. Point {session.dsn.setting} at the database "
            "of a DBTower with migration V24 or later. `lakehouse doctor` checks the grants."
        )


def _export(lake: Lake, folder: Path) -> tuple[int, dict[int, list[Path]]]:
    with connect(lake) as con:
        if not con.execute("from duckdb_tables() where table_name = ?", [_MART]).fetchall():
            raise LakehouseError(NOTHING_PUBLISHED)
        [(rows,)] = con.execute(
            f"copy (select {_COLUMNS}, now() as computed_at from {_MART}) to {literal(folder)} "
            "(format csv, header false, partition_by (instance_id), write_partition_columns true)"
        ).fetchall()
    return rows, {
        int(part.name.partition("=")[2]): list(part.iterdir()) for part in folder.glob("instance_id=*")
    }
