"""Replaces DBTower's long-term baseline with the lake's, in one transaction."""

from datetime import date
from pathlib import Path

from elt.archive.objects import Archive
from elt.archive.origin import LAKE_ID_STEP, LakeIds
from elt.errors import LakehouseError, UsageError
from elt.offload.identity import check_write_back_target
from elt.postgres import Dsn, Session
from elt.sql import literal
from elt.storage.locks import scratch_folder
from publish.lake import NOTHING_PUBLISHED, Lake, connect

TABLE = "baseline_longterm"
_MART = "mart_baseline_longterm"
_COLUMNS = "instance_id, query_id, dow, hour, mean_delta_calls, stddev_delta_calls, observations"


def replace_baseline(lake: Lake, target: Dsn, archive: Archive | None = None) -> int:
    """Returns the rows written. An empty baseline is written too, since DBTower never ages out a stale one.

    Given the archive, it refuses another DBTower's database, and writes reused ids as the source has them.
    """
    lake_ids = LakeIds.read(archive) if archive else LakeIds({}, ())
    with scratch_folder(lake.workdir / "scratch") as scratch:
        # On disk first, so that DBTower's transaction never waits on our storage.
        rows, files = _export(lake, lake_ids, scratch / "baseline")
        with Session(target, "write-back database", lake.timeout, read_only=False) as session:
            require_table(session)
            if archive:
                check_write_back_target(archive, session)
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


def _export(lake: Lake, lake_ids: LakeIds, folder: Path) -> tuple[int, dict[int, list[Path]]]:
    current = list(lake_ids.on(date.max).values())
    superseded = [id_ for id_ in lake_ids.instances.values() if id_ not in current]
    source_id = (
        f"if(list_contains({current}::bigint[], instance_id), instance_id % {LAKE_ID_STEP}, instance_id)"
    )
    is_current = f"not list_contains({superseded}::bigint[], instance_id)"
    mart = f"select * replace ({source_id} as instance_id) from {_MART} where {is_current}"
    with connect(lake) as con:
        if not con.execute("from duckdb_tables() where table_name = ?", [_MART]).fetchall():
            raise LakehouseError(NOTHING_PUBLISHED)
        [(rows,)] = con.execute(
            f"copy (select {_COLUMNS}, now() as computed_at from ({mart})) to {literal(folder)} "
            "(format csv, header false, partition_by (instance_id), write_partition_columns true)"
        ).fetchall()
    return rows, {
        int(part.name.partition("=")[2]): list(part.iterdir()) for part in folder.glob("instance_id=*")
    }
