"""Erases from the lake: from the files of every snapshot, and from the catalog's statistics.

DuckLake's UPDATE would leave the old rows to earlier snapshots. So a file is written again with the same rows
in the same order, and takes the old one's place in the catalog. Snapshots, row ids and deletions all stay.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from elt.archive import parquet
from elt.archive.objects import new_file
from elt.erasure import parquet_files
from elt.erasure.places import Hit, rewrite_file, search_file
from elt.erasure.stores import put_verified
from elt.erasure.texts import Finder
from elt.erasure.values import Found, in_tables
from elt.errors import LakehouseError, TransientError
from elt.postgres import Session
from elt.storage.locks import scratch_folder
from elt.storage.store import ErasableStore
from publish.lake import NOTHING_PUBLISHED, Lake, connect
from publish.lock import Writer
from publish.ownership import check_last_writer, wrong_catalog

FOLDER = "lake/"
Execute = Callable[[str, Sequence[object]], list[tuple[Any, ...]]]

_FILE_STATS, _TABLE_STATS = "ducklake_file_column_stats", "ducklake_table_column_stats"
# Bounds that are true of any text. In a table's statistics, DuckLake would take NULL for "no rows yet".
_ANY_TEXT = {_FILE_STATS: (None, None), _TABLE_STATS: ("", "\U0010ffff")}
_TEXT_COLUMN = (
    "(table_id, column_id) in (select table_id, column_id from ducklake_column where column_type = 'varchar')"
)


@dataclass(frozen=True)
class LakeFiles:
    writer: Writer
    store: ErasableStore
    progress: Callable[[int, int], None] = lambda done, total: None
    name: str = "lake"

    def search(self, finder: Finder) -> Iterator[Hit]:
        with self._catalog() as execute:
            for table in _ANY_TEXT if execute else ():
                if execute and (rows := len(_bounds_holding(execute, table, finder))):
                    yield Hit(table, "the catalog's statistics", Found(rows, Counter({"(bounds)": rows})))
        with scratch_folder(self.writer.lake.workdir / "scratch") as scratch:
            for key in self._keys():
                path = scratch / "file"
                if self.store.fetch(key, path) and (found := search_file(path, key, finder, in_tables)):
                    yield Hit(key, PurePosixPath(key).parts[:3][-1], found)

    def erase(self, finder: Finder, only: Collection[str] | None = None) -> None:
        with self._catalog() as execute:
            if execute is None:
                return
            listed = {
                PurePosixPath(path).name: (file_id, table_id, path)
                for file_id, table_id, path in execute(
                    "select data_file_id, table_id, path from ducklake_data_file", ()
                )
            }
            for key in self._keys():
                # A file that a killed publish left may be unreadable, and so have escaped the search.
                if only is None or key in only or PurePosixPath(key).name not in listed:
                    self._erase(execute, key, listed.get(PurePosixPath(key).name), finder)
            for table, anything in _ANY_TEXT.items():
                for bounds in _bounds_holding(execute, table, finder):
                    execute(
                        f"update {table} set min_value = ?, max_value = ? "
                        f"where min_value = ? and max_value = ? and {_TEXT_COLUMN}",
                        (*anything, *bounds),
                    )
            _vacuum(execute, self.writer.lake)

    def _erase(self, execute: Execute, key: str, listed: tuple[int, int, str] | None, finder: Finder) -> None:
        with scratch_folder(self.writer.lake.workdir / "scratch") as scratch:
            old, new = new_file(scratch), new_file(scratch)
            if (tag := self.store.fetch(key, old)) is None:
                return
            name = PurePosixPath(key).name
            self.writer.check()
            if not listed and not parquet_files.is_whole(old):
                is_in_use = execute("select 1 from ducklake_delete_file where path like ?", (f"%{name}",))
                if name.startswith(("ducklake-", ".")) and not is_in_use:
                    self.store.remove(key)
                    return
            if not search_file(old, key, finder, in_tables).columns:
                return
            rewrite_file(old, new, key, finder, in_tables)
            if not listed or not parquet_files.is_whole(new):
                put_verified(self.store, key, new, tag)
                return
            file_id, table_id, path = listed
            new_name = f"ducklake-erased-{file_id}-{parquet.sha256(new)[:16]}.parquet"
            new_key = key.removesuffix(name) + new_name
            put_verified(self.store, new_key, new, self.store.fetch(new_key, new_file(scratch)))
            # The mark may sort outside the old bounds, and a filter would then skip its rows.
            for table, owner, id_ in (
                (_FILE_STATS, "data_file_id", file_id),
                (_TABLE_STATS, "table_id", table_id),
            ):
                execute(
                    f"update {table} set min_value = ?, max_value = ? where {owner} = ? and {_TEXT_COLUMN}",
                    (*_ANY_TEXT[table], id_),
                )
            self.writer.check()
            execute(
                "update ducklake_data_file set path = ?, file_size_bytes = ?, footer_size = ? "
                "where data_file_id = ?",
                (path.removesuffix(name) + new_name, new.stat().st_size, _footer_size(new), file_id),
            )
            self.store.remove(key)

    def _keys(self) -> Iterator[str]:
        keys = [key for key in self.store.all_keys() if key.startswith(FOLDER)]
        for done, key in enumerate(keys, start=1):
            yield key
            self.progress(done, len(keys))

    @contextmanager
    def _catalog(self) -> Iterator[Execute | None]:
        """Plain SQL on the catalog, once it is seen to be this lake's. None if nothing is published."""
        lake = self.writer.lake
        if not self._is_published():
            yield None
        elif isinstance(lake.catalog, Path):
            try:
                with closing(sqlite3.connect(lake.catalog, lake.timeout, isolation_level=None)) as con:
                    yield lambda sql, params: con.execute(sql, params).fetchall()
            except sqlite3.OperationalError as error:
                raise TransientError(f"The lake's catalog failed: {error}. Run again.") from error
        else:
            with Session(lake.catalog, "catalog", lake.timeout, read_only=False) as session:
                yield lambda sql, params: session.execute(sql.replace("?", "%s"), params or None)

    def _is_published(self) -> bool:
        try:
            with connect(self.writer.lake) as con:
                check_last_writer(con, self.writer.lake, self.store)
        except LakehouseError as error:
            if str(error) != NOTHING_PUBLISHED:
                raise
            if self.store.tags(FOLDER.rstrip("/")):
                raise wrong_catalog(self.writer.lake) from error
            return False
        return True


def _bounds_holding(execute: Execute, table: str, finder: Finder) -> list[tuple[str, ...]]:
    """DuckDB cuts a long bound short, and then raises the last character of an upper one."""
    return [
        bounds
        for bounds in execute(f"select distinct min_value, max_value from {table} where {_TEXT_COLUMN}", ())
        if any(
            finder.erase(each) != each or finder.ends_in_piece(each) or finder.ends_in_piece(each[:-1])
            for each in filter(None, bounds)
        )
    ]


def _vacuum(execute: Execute, lake: Lake) -> None:
    """Old statistics stay in the catalog's free space, its log and the planner's samples."""
    if not isinstance(lake.catalog, Path):
        for table in _ANY_TEXT:
            execute(f"vacuum (full, analyze) {table}", ())
        return
    execute("vacuum", ())
    [(is_busy, *_)] = execute("pragma wal_checkpoint(truncate)", ())
    if is_busy:
        raise TransientError(f"Another program is reading {lake.catalog}. Close it, and run again.")


def _footer_size(path: Path) -> int:
    with path.open("rb") as file:
        file.seek(-8, 2)
        return int.from_bytes(file.read(4), "little")
