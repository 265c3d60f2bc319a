"""Compacts the lake, expires its old snapshots and deletes the files that nothing needs any more."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from elt.errors import LakehouseError
from elt.sql import identifier, literal
from elt.storage.store import Store
from publish.lake import Lake
from publish.lock import Writer, locked
from publish.maintenance_guard import check_deletable, check_layout
from publish.ownership import check_last_writer

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SUPERSEDED = """
    select snapshot_id from ducklake_snapshots('lake')
    qualify lead(snapshot_time) over (order by snapshot_id) <= {}
"""


@dataclass(frozen=True)
class Maintained:
    tables: int
    files_before: int
    files_after: int
    snapshots_expired: int
    files_deleted: int
    files_waiting: int
    # Files in the storage's `derived/` that no model or day uses any more.
    built_facts_removed: int = 0

    def __str__(self) -> str:
        waiting = f" ({self.files_waiting} more next time)" if self.files_waiting else ""
        built = (
            f" Unused built facts removed: {self.built_facts_removed}." if self.built_facts_removed else ""
        )
        return (
            f"Files in use: {self.files_before}, now {self.files_after}. "
            f"Snapshots expired: {self.snapshots_expired}. Files deleted: {self.files_deleted}{waiting}. "
            f"Tables checked and unchanged: {self.tables}.{built}"
        )


def maintain(lake: Lake, store: Store, keep: timedelta) -> Maintained:
    """Every snapshot that was the latest at some time within `keep` stays readable."""
    with locked(lake) as writer:
        check_layout(lake, store)
        return writer.write(lambda con: _maintain(con, writer, store, keep))


def _maintain(con: "DuckDBPyConnection", writer: Writer, store: Store, keep: timedelta) -> Maintained:
    check_last_writer(con, writer.lake, store)
    # The cache would hide a file that was deleted by mistake.
    con.execute("set enable_external_file_cache = false")
    contents, files_before = _contents(con), _files_in_use(con)

    def compact() -> None:
        writer.check()
        _compact(con)
        _require_same(con, contents)

    # Compacting last leaves the files that it replaces until next time, for queries that are reading them.
    if not keep:
        compact()
    expired, deleted = _expire(con, writer, keep), _delete_unused(con, writer)
    if keep:
        compact()
    else:
        _require_same(con, contents)
    waiting = con.execute("call ducklake_cleanup_old_files('lake', cleanup_all => true, dry_run => true)")
    files_waiting = len(waiting.fetchall())
    return Maintained(len(contents), files_before, _files_in_use(con), expired, deleted, files_waiting)


def _compact(con: "DuckDBPyConnection") -> None:
    # A file with deleted rows is not merged until it has been rewritten without them.
    con.execute("call ducklake_rewrite_data_files('lake', delete_threshold => 0.0)")
    con.execute("call ducklake_merge_adjacent_files('lake')")


def _expire(con: "DuckDBPyConnection", writer: Writer, keep: timedelta) -> int:
    # By version: on a SQLite catalog, DuckLake's `older_than` overlooks the time of day.
    cutoff = f"timestamptz {literal(datetime.now(UTC) - keep)}"
    versions = [version for (version,) in con.execute(_SUPERSEDED.format(cutoff)).fetchall()]
    if versions:
        writer.check()
        con.execute(f"call ducklake_expire_snapshots('lake', versions => {versions})")
    return len(versions)


def _delete_unused(con: "DuckDBPyConnection", writer: Writer) -> int:
    """Delete the files that no snapshot uses, then those of a killed publish. We hold the write lock."""
    deleted = 0
    for function in ("ducklake_cleanup_old_files", "ducklake_delete_orphaned_files"):
        doomed = con.execute(f"call {function}('lake', cleanup_all => true, dry_run => true)").fetchall()
        if doomed:
            check_deletable(writer.lake, [path for (path,) in doomed])
            writer.check()
            deleted += len(con.execute(f"call {function}('lake', cleanup_all => true)").fetchall())
    return deleted


def _contents(con: "DuckDBPyConnection") -> dict[str, object]:
    """Each table's row count and the sum of its rows' hashes, which does not depend on their order."""
    tables = con.execute("select schema_name, table_name from duckdb_tables() where database_name = 'lake'")
    digest = "select count(*), sum(hash(hash(row(*columns(*))))) from {}.{}"
    return {
        f"{schema}.{name}".removeprefix("main."): con.execute(
            digest.format(identifier(schema), identifier(name))
        ).fetchall()
        for schema, name in tables.fetchall()
    }


def _require_same(con: "DuckDBPyConnection", before: dict[str, object]) -> None:
    after = _contents(con)
    if changed := sorted(name for name in before | after if before.get(name) != after.get(name)):
        raise LakehouseError(
            f"Maintenance changed the rows of {', '.join(changed)}. Run `lakehouse rebuild`."
        )


def _files_in_use(con: "DuckDBPyConnection") -> int:
    query = "select coalesce(sum(file_count + delete_file_count), 0) from ducklake_table_info('lake')"
    return int(con.execute(query).fetchall()[0][0])
