"""Two versions of one object, compared row by row, and their union."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from elt.archive import parquet
from elt.archive.layout import Partition
from elt.archive.union import Union, rows_lacking, scratch_database
from elt.specs import TableSpec
from elt.sql import identifier, read_parquet

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Row = dict[str, Any]

# Each comparison has a database of its own, so threads take turns.
_comparing = threading.Lock()


class Difference(Protocol):
    storage_lacks: bool
    backup_lacks: bool

    def write_union(self, path: Path, supersedes: Sequence[str]) -> bool:
        """False if the two cannot be one history, and nothing was written."""


@contextmanager
def compare(partition: Partition | None, in_storage: Path, in_backup: Path) -> Iterator[Difference]:
    """`partition` is None for an object of an unknown kind, which can be compared but not united."""
    spec = partition.stored_spec if partition else None
    if spec and any(_columns(path) != parquet.schema(spec).names for path in (in_storage, in_backup)):
        spec = None
    if spec and not spec.dated:
        yield _RegistryDifference(spec, in_storage, in_backup)
        return
    with _comparing, scratch_database(in_storage.parent) as con:
        yield _RowDifference(con, spec, in_storage, in_backup)


def read_rows(path: Path) -> list[Row]:
    return [row for table in parquet.read(path) for row in table.to_pylist()]


class _RowDifference:
    """The union is the backup's rows as they are, followed by those that only the storage has."""

    def __init__(
        self, con: "DuckDBPyConnection", spec: TableSpec | None, in_storage: Path, in_backup: Path
    ) -> None:
        self._con, self._spec, self._in_storage, self._in_backup = con, spec, in_storage, in_backup
        names = _columns(in_storage)
        if names != _columns(in_backup):
            self.storage_lacks = self.backup_lacks = True
            return
        values = [name for name in names if name != "revision"]
        fixed = [name for name in values if not (spec and name in spec.free_texts)]
        order = "order by revision" if "revision" in names else ""
        # A mutable row can go back to an earlier value, and that is a version of its own.
        counts = ", ".join(
            f"row_number() over (partition by {', '.join(map(identifier, columns))} {order}) as {name}"
            for name, columns in (("occurrence", values), ("version", fixed))
        )
        for side, path in (("storage", in_storage), ("backup", in_backup)):
            con.execute(f"create view {side} as select *, {counts} from {read_parquet([path])}")
        same = " and ".join(
            f"a.{name} is not distinct from b.{name}" for name in map(identifier, (*values, "occurrence"))
        )
        for side, other in (("storage", "backup"), ("backup", "storage")):
            rows = f"from {side} a anti join {other} b on {same}"
            if spec and spec.free_texts:
                # One side may have the row with its text masked or erased.
                rows = rows_lacking(spec, f"({rows})", other, (*values, "version"))
            con.execute(f"create table only_{side} as {rows}")
        self.storage_lacks = self._holds("exists (from only_backup)")
        self.backup_lacks = self._holds("exists (from only_storage)")

    def write_union(self, path: Path, supersedes: Sequence[str]) -> bool:
        spec = self._spec
        if spec is None or Union(self._con, spec, self._in_backup, self._in_storage).is_second_history():
            return False
        order = ", ".join(map(identifier, (*spec.series, "id", "revision")))
        batches = self._con.execute(f"""
            from (
                select a.* replace ((
                    coalesce(b.top, -1) + row_number() over (partition by a.id order by a.revision)
                )::integer as revision)
                from only_storage a
                left join (select id, max(revision) as top from backup group by id) b
                    on a.id is not distinct from b.id
            ) order by {order}""").to_arrow_reader(parquet.ROW_GROUP)
        added = (pa.Table.from_batches([batch]) for batch in batches)
        parquet.write(spec, chain(parquet.read(self._in_backup), added), path, supersedes)
        return True

    def _holds(self, condition: str) -> bool:
        return bool(self._con.execute(f"select {condition}").fetchall()[0][0])


class _RegistryDifference:
    """The union has each id's versions in the order seen. A version seen again unchanged counts once."""

    def __init__(self, spec: TableSpec, in_storage: Path, in_backup: Path) -> None:
        self._spec = spec
        stored, backed_up = read_rows(in_storage), read_rows(in_backup)
        self._union = self._history([*backed_up, *stored])
        self.storage_lacks = self._union != self._history(stored)
        self.backup_lacks = self._union != self._history(backed_up)

    def write_union(self, path: Path, supersedes: Sequence[str]) -> bool:
        table = pa.Table.from_pylist(self._union, parquet.schema(self._spec))
        parquet.write(self._spec, [table], path, supersedes)
        return True

    def _history(self, rows: list[Row]) -> list[Row]:
        history: list[Row] = []
        distinct = {tuple(row[name] for name in row if name != "revision"): row for row in rows}
        for row in sorted(distinct.values(), key=lambda row: (row["id"], row["seen_at"], row["revision"])):
            last = history[-1] if history and history[-1]["id"] == row["id"] else None
            if last is None or any(last[name] != row[name] for name in (*self._spec.names, "is_deleted")):
                history.append(row | {"revision": last["revision"] + 1 if last else 0})
        return history


def _columns(path: Path) -> list[str]:
    with pa.OSFile(str(path)) as file:
        return list(pq.read_schema(file).names)
