"""The statements that we run in the source. Each leads with the (instance_id, time) index."""

import io
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, nullcontext, suppress
from copy import copy
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from itertools import starmap
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO

from elt import days
from elt.archive.layout import Partition
from elt.archive.manifest import Digest
from elt.archive.objects import Archive
from elt.errors import UsageError
from elt.postgres import Session, TextEncodingError
from elt.source.encoding import decoder_for
from elt.source.extent import Extent, Survey
from elt.source.rewriter import rewriter_for
from elt.source.schema import SourceTable
from elt.source.screening import Screen
from elt.specs import INSTANCES, Column, Kind, Type
from elt.sql import literal

# Texts count as repeating if each occurs this often in the day's first rows.
_SAMPLED_ROWS, _REPEATS = 500, 3
# A nameless spool stays in memory up to this size, which is twice a usual instance's day of queries.
_SPOOL_MEMORY_BYTES = 16 << 20
_BUFFER_BYTES = 1 << 20
_HASHES = {
    Type.BIGINT: "hashint8extended({}, {})",
    Type.INT: "hashint4extended({}, {})",
    Type.FLOAT: "hashfloat8extended({}, {})",
    Type.BOOL: "hashint4extended({}::int, {})",
    Type.TEXT: "hashtextextended({}, {})",
    Type.TIMESTAMP: "timestamp_hash_extended({}, {})",
}
_NUMBERS = (Type.BIGINT, Type.INT, "smallint", "numeric")
_ZONED = "timestamp with time zone"


@dataclass(frozen=True)
class Spool:
    """A partition as `COPY` wrote it, on local disk, so the source never waits on our storage."""

    path: Path
    # Binary, with a row for each series: its texts, arrays of its numbers, and the two factors of its hash.
    # Otherwise CSV, with each row's hash after its columns.
    by_series: bool = False
    # Tells its odd rows from the others.
    screen: Screen | None = None
    # In place of a file at `path`, if the texts are still to be rewritten: no kill may leave those behind.
    nameless: BinaryIO | None = None

    @property
    def size(self) -> int:
        return self.nameless.seek(0, io.SEEK_END) if self.nameless else self.path.stat().st_size

    def open(self) -> BinaryIO:
        """A nameless spool is gone once it has been closed."""
        if self.nameless is None:
            return self.path.open("rb")
        self.nameless.seek(0)
        return self.nameless


def instance_ids(session: Session) -> list[int]:
    return [int(row[0]) for row in session.execute(f"select id from {INSTANCES.name} where id is not null")]


def replayed_until(session: Session) -> datetime:
    """The time of the last transaction that a standby has replayed. `datetime.max` on a primary."""
    [(standby, moment)] = session.execute(
        "select pg_is_in_recovery(), pg_last_xact_replay_timestamp()::timestamp"
    )
    return moment if standby and moment else datetime.max


class TableReader:
    """Reads one table. If its schema has drifted, its rows can still be read as text."""

    def __init__(
        self,
        session: Session,
        table: SourceTable,
        first_days: Mapping[int, date] | None = None,
        archive: Archive | None = None,
    ) -> None:
        """`first_days` has the reused instance ids. Their rows before that day are not this archive's.

        Texts are rewritten as `archive` has them.
        """
        self.first_days, self._archive = first_days or {}, archive
        self.session, self.spec, self.types = session, table.spec, table.types
        self._filtered = table.filtered
        # Expressions for the two keys. None if drift has left one unusable.
        self._time = self._key(self.spec.time_column, (Type.TIMESTAMP, _ZONED, "date"), "timestamp")
        self._instance = self._key("instance_id", _NUMBERS, "bigint")
        self._by_instance = self.spec.kind is Kind.APPEND_ONLY and self._instance is not None

    def on(self, session: Session) -> "TableReader":
        """The same reader on another connection."""
        other = copy(self)
        other.session = session
        return other

    @cached_property
    def extent(self) -> Extent:
        if not self._by_instance:
            return Extent.widest()
        assert self._instance
        time = self._time or f"{literal(days.start_of(days.yesterday()))}::timestamp"
        return Survey(self._execute, self.spec, self._instance, time).extent()

    @property
    def first_rows(self) -> Mapping[int, datetime]:
        """Each instance's oldest row, apart from rows that are stamped long before the table's history."""
        return self.extent.first_rows

    @cached_property
    def day_digests(self) -> dict[date, Digest]:
        """Every day of a table with no instance index, in one pass."""
        return {day: digest for day, digest in self._all_digests.items() if day}

    @cached_property
    def _all_digests(self) -> dict[date | None, Digest]:
        """The rows that belong to no day are under None."""
        if not self.types or self._by_instance or not self.spec.dated:
            return {}
        day = f"{self._time}::date" if self._time else f"{literal(days.yesterday())}::date"
        rows = self._execute(
            f"select case when {self._placed} then {day} end, count(*), sum({self._hash}) "
            f"from {self.spec.name} s where {self._ours} group by 1"
        )
        return {day: Digest(count, int(total)) for day, count, total in rows}

    def days_of(self, ids: Collection[int]) -> set[date]:
        """The days on which the rows with these ids are now."""
        if not ids or not self._by_instance or not self._time or self.types.get("id") != Type.BIGINT:
            return set()
        rows = self._execute(
            f"select distinct {self._time}::date from {self.spec.name} s "
            f"where s.id = any(%s) and {self._placed}",
            (sorted(ids),),
        )
        return {day for (day,) in rows}

    def partitions(self, day: date | None) -> list[Partition]:
        """The day's partitions in which the source has rows. A registry always has its one partition."""
        if day is None:
            return [Partition(self.spec, None)] if self.types else []
        if not self._by_instance:
            return [Partition(self.spec, day)] if day in self.day_digests else []
        started = [
            instance
            for instance, oldest in self.extent.oldest_days.items()
            if max(oldest, self.extent.floor, self.first_days.get(instance, date.min)) <= day
        ]
        if not started:
            return []
        order = f"order by {self._time}" if self._time else ""
        rows = self._execute(
            f"""select instance from unnest(%s::bigint[]) instance, lateral (
                select from {self.spec.name} s
                where {self._instance} = instance and {self._during(day)} {order} limit 1
            ) one""",
            (started,),
        )
        return [Partition(self.spec, day, instance) for (instance,) in rows]

    def digest(self, partition: Partition, up_to_id: int | None = None) -> Digest:
        if not self.types:
            return Digest()
        if partition.day and not self._by_instance and up_to_id is None:
            return self.day_digests.get(partition.day, Digest())
        limit = f" and s.id <= {up_to_id}" if up_to_id is not None else ""
        select = f"select count(*), coalesce(sum({self._hash}), 0) from {self.spec.name} s"
        return Digest(*map(int, self._execute(f"{select} where {self._where(partition)}{limit}")[0]))

    def spool(self, partition: Partition, path: Path) -> Spool:
        where = f"where {self._where(partition)}"
        if partition.aside:
            return self._copy_as_text(where, path, self._screen)
        if self._repeats_its_texts(partition):
            # Only CSV can be sent in the server's own encoding.
            with suppress(TextEncodingError):
                return self._copy_by_series(partition, path)
        return self._copy(list(map(self._value, self.spec.columns)), where, path, self._screen)

    def spool_days(self, wanted: Collection[date], path: Path) -> Spool:
        """Several days of a table with no instance index, in one pass and in order of time."""
        listed = self.session.bind("%s::date[]", (sorted(wanted),))
        values = [self._value(column) for column in self.spec.columns]
        where = f"where {self._placed} and {self._time}::date = any({listed}) and {self._ours}"
        return self._copy(values, f"{where} order by {self._time}", path, self._screen)

    def spool_undated(self, path: Path) -> Spool | None:
        """As text, the rows that belong to no day or no instance. None if there are none."""
        instances = self.extent.with_odd_rows
        if not instances and None not in self._all_digests:
            return None
        where = f"({self._placed}) is not true"
        if self._by_instance and self._time:
            # Spelt out so that the index can serve it.
            listed = f"array{sorted(each for each in instances if each is not None)}::bigint[]"
            time, extent = self._time, self.extent
            outside = f"{time} < '{extent.floor}' or {time} >= '{extent.ceiling}' or {time} is null"
            where = f"{self._instance} is null or ({self._instance} = any({listed}) and ({outside}))"
        return self._copy_as_text(f"where {where}", path, replace(self._screen, all_odd=True))

    @cached_property
    def _screen(self) -> Screen:
        times = {name for name in self.spec.names if self.types.get(name) in (Type.TIMESTAMP, _ZONED)}
        # The statements select on the time column, so its values need no check.
        checked = frozenset(times - {self.spec.time_column})
        rewriter = rewriter_for(self._archive, self.session, self.spec) if self._archive else None
        return Screen(self.spec, frozenset(self.types), checked, rewriter=rewriter)

    def _copy_as_text(self, where: str, path: Path, screen: Screen) -> Spool:
        missing = ",".join(name for name in self.spec.names if name not in self.types)
        return self._copy([*map(self._as_text, self.spec.columns), literal(missing)], where, path, screen)

    def _copy(self, values: Sequence[str], rest: str, path: Path, screen: Screen) -> Spool:
        select = f"select {', '.join(values)}, {self._hash} from {self.spec.name} s {rest}"
        try:
            return self._to_spool(f"copy ({select}) to stdout (format csv)", path, screen)
        except TextEncodingError:
            # This encoding asks for the stored bytes, with no conversion and no check.
            spool = self._to_spool(
                f"copy ({select}) to stdout (format csv, encoding 'SQL_ASCII')", path, screen
            )
        with nullcontext(spool.open()) if spool.nameless else spool.open() as file:
            return replace(spool, screen=replace(screen, decoder=decoder_for(self.session, file)))

    def _copy_by_series(self, partition: Partition, path: Path) -> Spool:
        """Sends one row for each series. Most bytes are repeated texts, and each row has a fixed cost."""
        texts = list(map(self._value, self.spec.texts))
        values = [v if v in texts else f"array_agg({v})" for v in map(self._value, self.spec.columns)]
        hashes = f"sum({self._hash_of(self.spec.numbers)}), {self._hash_of(self.spec.texts)}"
        select = (
            f"select {', '.join(values)}, {hashes} from {self.spec.name} s "
            f"where {self._where(partition)} group by {', '.join(texts)}"
        )
        spool = self._to_spool(f"copy ({select}) to stdout (format binary)", path, self._screen)
        return replace(spool, by_series=True)

    def _to_spool(self, statement: str, path: Path, screen: Screen) -> Spool:
        self._require_all_rows()
        if screen.rewriter is None:
            with path.open("wb", buffering=_BUFFER_BYTES) as file:
                self.session.copy(statement, file)
            return Spool(path, screen=screen)
        with ExitStack() as on_failure:
            raw: Any = on_failure.enter_context(
                SpooledTemporaryFile(_SPOOL_MEMORY_BYTES, dir=str(path.parent))
            )
            nameless = on_failure.enter_context(io.BufferedRandom(raw, _BUFFER_BYTES))
            self.session.copy(statement, nameless)
            on_failure.pop_all()
        return Spool(path, screen=screen, nameless=nameless)

    def _execute(self, sql: str, params: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        self._require_all_rows()
        return self.session.execute(sql, params)

    def _require_all_rows(self) -> None:
        if self._filtered:
            raise UsageError(
                f"Row-level security may hide rows of {self.spec.name} from the role in "
                f"{self.session.dsn.setting}. `lakehouse doctor` prints the SQL that shows it all rows."
            )

    def _repeats_its_texts(self, partition: Partition) -> bool:
        """Raw query texts may differ in every sample, and grouping those would fill the source's memory."""
        if not self.spec.repeated_texts:
            return False
        texts = ", ".join(map(self._value, self.spec.texts))
        [(rows, series)] = self._execute(
            f"""select sum(count), count(*) from (
                select count(*) from (
                    select {texts} from {self.spec.name} s
                    where {self._where(partition)} order by {self._time} limit {_SAMPLED_ROWS}
                ) s group by {texts}
            ) counts"""
        )
        return bool(series and rows >= _REPEATS * series)

    def _where(self, partition: Partition) -> str:
        if partition.day is None:
            return "true"
        if partition.instance_id is None or self._instance is None:
            return f"{self._during(partition.day)} and {self._placed} and {self._ours}"
        if partition.day < self.first_days.get(partition.instance_id, date.min):
            return "false"
        return f"{self._instance} = {partition.instance_id} and {self._during(partition.day)}"

    @property
    def _placed(self) -> str:
        """The condition for a row to have a day and an instance."""
        floor, ceiling = self.extent.floor, self.extent.ceiling
        time = f"{self._time} >= '{floor}' and {self._time} < '{ceiling}'" if self._time else "true"
        return f"{time} and {self._instance} is not null" if self._instance else time

    @property
    def _ours(self) -> str:
        """Applies `first_days` to a table that is not read instance by instance."""
        reused = self.first_days.items() if self._instance and self._time else ()
        earlier = (f"{self._instance} = {instance} and {self._time} < '{day}'" for instance, day in reused)
        return f"({' or '.join(earlier) or 'false'}) is not true"

    def _during(self, day: date) -> str:
        if self._time is None:
            # With no time to go by, everything is filed under the newest closed day.
            return str(day == days.yesterday())
        if day < self.extent.floor:
            return "false"
        return f"{self._time} >= '{days.start_of(day)}' and {self._time} < '{days.end_of(day)}'"

    @cached_property
    def _hash(self) -> str:
        """A product, so that a series' texts need hashing only once for all its rows."""
        return f"{self._hash_of(self.spec.numbers)}::bigint * {self._hash_of(self.spec.texts)}"

    def _hash_of(self, columns: Sequence[Column]) -> str:
        """32 bits. Each column has a seed of its own, so that swapped values do not cancel."""

        def hashed(seed: int, column: Column) -> str:
            declared = self.types.get(column.name) == column.type
            value = self._value(column) if declared else self._as_text(column)
            return f"coalesce({_HASHES[column.type if declared else Type.TEXT].format(value, seed)}, 0)"

        return f"(({' # '.join(starmap(hashed, enumerate(columns, 1)))}) >> 32)::int" if columns else "1"

    def _value(self, column: Column) -> str:
        return f"s.{column.name}" if column.name in self.types else f"null::{column.type}"

    def _as_text(self, column: Column) -> str:
        in_utc = "::timestamp" if self.types.get(column.name) == _ZONED else ""
        return f"{self._value(column)}{in_utc}::text"

    def _key(self, name: str, usable: Collection[str], cast: str) -> str | None:
        found = self.types.get(name)
        if found == Type.TEXT:
            return f"s.{name}::{cast}"
        return f"s.{name}" if found in usable else None
