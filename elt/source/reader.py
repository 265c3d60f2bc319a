"""The statements that we run in the source. Each leads with the (instance_id, time) index."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import starmap
from pathlib import Path

from elt import days
from elt.archive.layout import Partition
from elt.archive.manifest import Digest
from elt.postgres import Session
from elt.source.schema import SourceTable
from elt.specs import INSTANCES, Column, Kind, Type
from elt.sql import literal

# Texts count as repeating if each occurs this often in the day's first rows.
_SAMPLED_ROWS, _REPEATS = 500, 3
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


def instance_ids(session: Session) -> list[int]:
    return [int(row[0]) for row in session.execute(f"select id from {INSTANCES.name}")]


class TableReader:
    """Reads one table. It copes with a drifted one too, so that its rows can be saved as text."""

    def __init__(
        self, session: Session, table: SourceTable, first_days: Mapping[int, date] | None = None
    ) -> None:
        """`first_days` has the reused instance ids. Their rows before that day are not this archive's."""
        self.first_days = first_days or {}
        self.session, self.spec, self.types = session, table.spec, table.types
        # Expressions for the two keys. None if drift has left one unusable.
        self._time = self._key(self.spec.time_column, (Type.TIMESTAMP, _ZONED, "date"), "timestamp")
        self._instance = self._key("instance_id", _NUMBERS, "bigint")
        self._by_instance = self.spec.kind is Kind.APPEND_ONLY and self._instance is not None

    def on(self, session: Session) -> "TableReader":
        other = copy(self)
        other.session = session
        return other

    @cached_property
    def first_rows(self) -> dict[int, datetime]:
        """Each instance's oldest row, by one index probe an instance."""
        if not self._by_instance:
            return {}
        time = f"{self._time}::timestamp" if self._time else literal(days.start_of(days.yesterday()))
        order = ", ".join(filter(None, (self._instance, self._time)))
        probe = f"select {self._instance}::bigint, {time}::timestamp from {self.spec.name} s"
        rows = self.session.execute(
            f"""with recursive firsts (instance, moment) as (
                ({probe} order by {order} limit 1)
                union all
                select following.* from firsts, lateral (
                    {probe} where {self._instance} > firsts.instance order by {order} limit 1
                ) following
            ) select * from firsts where instance is not null and moment is not null"""
        )
        return dict(rows)

    @cached_property
    def day_digests(self) -> dict[date, Digest]:
        """Every day of a table with no instance index, in one pass."""
        if not self.types or self._by_instance or not self.spec.dated:
            return {}
        day = f"{self._time}::date" if self._time else f"{literal(days.yesterday())}::date"
        rows = self.session.execute(
            f"select {day}, count(*), sum({self._hash}) from {self.spec.name} s where {self._ours} group by 1"
        )
        return {day: Digest(count, int(total)) for day, count, total in rows if day}

    def partitions(self, day: date | None) -> list[Partition]:
        """Those of the day in which the source has rows. A registry's one partition always counts."""
        if day is None:
            return [Partition(self.spec, None)] if self.types else []
        if not self._by_instance:
            return [Partition(self.spec, day)] if day in self.day_digests else []
        started = [
            instance
            for instance, first in self.first_rows.items()
            if max(first.date(), self.first_days.get(instance, date.min)) <= day
        ]
        if not started:
            return []
        order = f"order by {self._time}" if self._time else ""
        rows = self.session.execute(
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
        return Digest(*map(int, self.session.execute(f"{select} where {self._where(partition)}{limit}")[0]))

    def spool(self, partition: Partition, path: Path) -> Spool:
        if partition.aside:
            missing = ",".join(name for name in self.spec.names if name not in self.types)
            values = [*map(self._as_text, self.spec.columns), literal(missing)]
            return self._copy(values, f"where {self._where(partition)}", path)
        if self._repeats_its_texts(partition):
            return self._copy_by_series(partition, path)
        return self._copy(list(map(self._value, self.spec.columns)), f"where {self._where(partition)}", path)

    def spool_days(self, wanted: Collection[date], path: Path) -> Spool:
        """Several days of a table with no instance index, in one pass and in order of time."""
        listed = self.session.bind("%s::date[]", (sorted(wanted),))
        values = [self._value(column) for column in self.spec.columns]
        return self._copy(
            values, f"where {self._time}::date = any({listed}) and {self._ours} order by {self._time}", path
        )

    def _copy(self, values: Sequence[str], rest: str, path: Path) -> Spool:
        select = f"select {', '.join(values)}, {self._hash} from {self.spec.name} s {rest}"
        return Spool(self._to_file(f"copy ({select}) to stdout (format csv)", path))

    def _copy_by_series(self, partition: Partition, path: Path) -> Spool:
        """Most bytes are the same texts every minute, and to send a row costs more than its values."""
        texts = list(map(self._value, self.spec.texts))
        values = [v if v in texts else f"array_agg({v})" for v in map(self._value, self.spec.columns)]
        hashes = f"sum({self._hash_of(self.spec.numbers)}), {self._hash_of(self.spec.texts)}"
        select = (
            f"select {', '.join(values)}, {hashes} from {self.spec.name} s "
            f"where {self._where(partition)} group by {', '.join(texts)}"
        )
        return Spool(self._to_file(f"copy ({select}) to stdout (format binary)", path), by_series=True)

    def _to_file(self, statement: str, path: Path) -> Path:
        with path.open("wb", buffering=1 << 20) as file:
            self.session.copy(statement, file)
        return path

    def _repeats_its_texts(self, partition: Partition) -> bool:
        """Raw query texts may differ in every sample, and grouping those would fill the source's memory."""
        if not self.spec.repeated_texts:
            return False
        texts = ", ".join(map(self._value, self.spec.texts))
        [(rows, series)] = self.session.execute(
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
            return f"{self._during(partition.day)} and {self._ours}"
        return f"{self._instance} = {partition.instance_id} and {self._during(partition.day)}"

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
