"""The union of an archived object and rows fresh from the source. Archived rows are copied, never changed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from elt import clock
from elt.archive import parquet
from elt.archive.rewriting import same_text
from elt.specs import INSTANCES, UNKNOWN, Kind, TableSpec
from elt.sql import identifier, literal, read_parquet

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_HOURS_OF_A_HISTORY = 3
# A stand-in for an odd name or `created_at` matches any value.
_SAME_INSTANCE = rf"""a.id = b.id
    and (a.name = b.name or '{UNKNOWN}' in (a.name, b.name) or contains(a.name || b.name, '\x'))
    and (a.created_at = b.created_at or 1 in (year(a.created_at), year(b.created_at))) is not false"""


@contextmanager
def scratch_database(folder: Path) -> Iterator["DuckDBPyConnection"]:
    """Small in memory; what does not fit spills into `folder`."""
    import duckdb  # slow to import, and a first offload never needs it
    from duckdb.func import PythonUDFType
    from duckdb.sqltypes import BOOLEAN, VARCHAR

    with duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "memory_limit": "300MB",
            "threads": 1,
            "temp_directory": str(folder / "spill"),
        }
    ) as con:
        con.execute("set enable_progress_bar = false")
        con.create_function("same_text", _same_texts, [VARCHAR] * 3, BOOLEAN, type=PythonUDFType.ARROW)
        yield con


class Union:
    """Compares `archived` (None if there is no object yet) with `fresh`."""

    def __init__(
        self, con: "DuckDBPyConnection", spec: TableSpec, archived: Path | None, fresh: Path
    ) -> None:
        self._con, self._spec, self._archived = con, spec, archived
        con.execute(f"create view fresh as from {read_parquet([fresh])}")
        if archived:
            con.execute(f"create view archived as from {read_parquet([archived])}")
        else:
            con.from_arrow(parquet.schema(spec).empty_table()).create_view("archived")
        con.execute(f"create view standing as {self._standing()}")
        con.execute(f"create table added as {self._added()}")
        self.added = self._count("from added")

    def reused_ids(self) -> int:
        """Counts the added rows that reuse an archived id, and differ in a column that is never updated."""
        same = "false" if self._spec.kind is Kind.APPEND_ONLY else _match(("id", *self._spec.identity))
        if self._spec is INSTANCES:
            same = _SAME_INSTANCE
        known = "id in (select id from archived)"
        return self._count(f"from added a where {known} and not exists (from archived b where {same})")

    def vanished(self, since: datetime, instances: Collection[int], odd_ids: Collection[int] = ()) -> int:
        """Archived rows from `since` on, of these instances, that the source no longer has.

        A row in `odd_ids` is missing from `fresh` only because it has become odd.
        """
        return self._count(
            f"from standing a anti join fresh b on {_match(('id',))} "
            f"where a.{self._spec.time_column} >= {literal(since)} "
            f"and a.instance_id in (select unnest({list(instances)}::bigint[])) "
            f"and a.id not in (select unnest({list(odd_ids)}::bigint[]))"
        )

    def is_second_history(self) -> bool:
        """Whether the source has other samples in place of ours, as a clone that went its own way has.

        A late row replaces nothing, and neither does a corrected text. A purge takes only the rows before
        the oldest that we share.
        """
        if self._spec.kind is not Kind.APPEND_ONLY or not self._spec.time_column or self.added < 2:
            return False
        hour = f"date_trunc('hour', {self._spec.time_column})"
        same = _match([column.name for column in self._spec.numbers])
        [(shares_rows, our_hours, rows, hours, has_earlier_ids)] = self._con.execute(
            f"""with shared as (select distinct {hour} as hour from archived a semi join fresh b on {same}),
            missing as (
                select distinct {hour} as hour from archived a anti join fresh b on {same}
                where {hour} >= (select coalesce(min(hour), '-infinity') from shared)
            ),
            replacing as (
                select id, {hour} as hour from fresh a anti join archived b on {same}
                where {hour} between (select min(hour) from missing) and (select max(hour) from missing)
                    and ({hour} in (from missing) or {hour} not in (from shared))
            )
            select exists (from shared), (select count(distinct {hour}) from archived),
                count(*), count(distinct hour), min(id) <= (select max(id) from archived)
            from replacing"""
        ).fetchall()
        # With no row shared, the day may have been purged before a few late rows came. Those have later ids.
        return bool(
            rows >= 2 and (shares_rows or has_earlier_ids or hours >= min(_HOURS_OF_A_HISTORY, our_hours))
        )

    def write(self, path: Path, supersedes: Sequence[str]) -> None:
        order = ", ".join(map(identifier, (*self._spec.series, "id", "revision")))
        batches = self._con.execute(f"from added order by {order}").to_arrow_reader(parquet.ROW_GROUP)
        archived = parquet.read(self._archived) if self._archived else ()
        added = (pa.Table.from_batches([batch]) for batch in batches)
        parquet.write(self._spec, chain(archived, added), path, supersedes)

    def _standing(self) -> str:
        """The rows that a fresh one is compared with: of a mutable row, only its latest version."""
        if self._spec.kind is Kind.APPEND_ONLY:
            return "from archived"
        key = ", ".join(("id", *self._spec.identity)) if self._spec.dated else "id"
        latest = f"from archived qualify revision = max(revision) over (partition by {key})"
        return latest if self._spec.dated else f"from ({latest}) where not is_deleted"

    def _added(self) -> str:
        columns = ", ".join(map(identifier, self._spec.names))
        rows = f"select {columns} from ({rows_lacking(self._spec, 'fresh', 'standing', self._spec.names)})"
        if not self._spec.dated:
            rows = f"""
                select *, {literal(clock.now())}::timestamp as seen_at from (
                    select *, false as is_deleted from ({rows})
                    union all
                    select {columns}, true from standing anti join fresh using (id)
                )"""
        return f"""
            select a.*,
                (coalesce(b.top, -1) + row_number() over (partition by a.id order by a))::integer as revision
            from ({rows}) a
            left join (select id, max(revision) as top from archived group by id) b on {_match(("id",))}"""

    def _count(self, rows: str) -> int:
        return int(self._con.execute(f"select count(*) {rows}").fetchall()[0][0])


def rows_lacking(spec: TableSpec, rows: str, other: str, names: Sequence[str]) -> str:
    """A query for those of `rows` that `other` lacks, by these columns. A rewritten text is no change."""
    differing = f"select a.* from {rows} a anti join {other} b on {_match(names)}"
    if not spec.free_texts:
        return differing
    # As the condition of one anti join, this would compare every row with every other.
    same = " and ".join(_same_text(name) if name in spec.free_texts else _match([name]) for name in names)
    return f"""with differing as materialized ({differing})
        select a.* from differing a
        anti join (select a.* from differing a join {other} b on {same}) b on {_match(names)}"""


def _same_text(name: str) -> str:
    column = identifier(name)
    return f"if({_match([name])}, true, same_text({literal(name)}, a.{column}, b.{column}))"


def _same_texts(columns: pa.ChunkedArray, a: pa.ChunkedArray, b: pa.ChunkedArray) -> pa.Array:
    """`same_text` for DuckDB. Most rows of a batch repeat a few texts."""
    answers = map(cache(same_text), columns.to_pylist(), a.to_pylist(), b.to_pylist())
    return pa.array(list(answers), pa.bool_())


def _match(names: Sequence[str]) -> str:
    return " and ".join(f"a.{name} is not distinct from b.{name}" for name in map(identifier, names))
