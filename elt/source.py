"""The statements that we run in the source. Each leads with the (instance_id, time) index."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from elt import days
from elt.layout import Partition
from elt.locks import file_lock
from elt.manifest import Digest
from elt.postgres import Dsn, Session
from elt.source_schema import SourceTable
from elt.specs import INSTANCES, Column, Kind, Type
from elt.sql import literal

# Enough rows for the first few batches, which hold nearly every text of the day.
_SEED_ROWS = 500
_NUMBERS = (Type.BIGINT, Type.INT, "smallint", "numeric")
_ZONED = "timestamp with time zone"


@dataclass(frozen=True)
class Source:
    dsn: Dsn
    workdir: Path
    timeout: float = 60
    connections: int = 2

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A read-only connection, within the limit that all of this host's runs share."""
        with (
            file_lock(self.workdir / "locks" / "source", "the source's connections", self.connections),
            Session(self.dsn, "source", self.timeout) as session,
        ):
            yield session


@dataclass(frozen=True)
class Spool:
    """A partition as `COPY` wrote it: CSV on local disk, so the source never waits on our storage.

    After the columns come the row's hash, and the number of its (series, text) pair in `known`.
    """

    path: Path
    known: Sequence[tuple[str, str | None]] = ()


def instance_ids(session: Session) -> list[int]:
    return [int(row[0]) for row in session.execute(f"select id from {INSTANCES.name}")]


class TableReader:
    """Reads one table. It copes with a drifted one too, so that its rows can be saved as text."""

    def __init__(self, session: Session, table: SourceTable) -> None:
        self.session, self.spec, self.types = session, table.spec, table.types
        # Expressions for the two keys. None if drift has left one unusable.
        self._time = self._key(self.spec.time_column, (Type.TIMESTAMP, _ZONED, "date"), "timestamp")
        self._instance = self._key("instance_id", _NUMBERS, "bigint")
        self._by_instance = self.spec.kind is Kind.APPEND_ONLY and self._instance is not None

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
            f"select {day}, count(*), sum({self._hash}) from {self.spec.name} s group by 1"
        )
        return {day: Digest(count, total) for day, count, total in rows if day}

    def partitions(self, day: date | None) -> list[Partition]:
        """Those of the day in which the source has rows. A registry's one partition always counts."""
        if day is None:
            return [Partition(self.spec, None)] if self.types else []
        if not self._by_instance:
            return [Partition(self.spec, day)] if day in self.day_digests else []
        started = [instance for instance, first in self.first_rows.items() if first.date() <= day]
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
        return Digest(*self.session.execute(f"{select} where {self._where(partition)}{limit}")[0])

    def spool(self, partition: Partition, path: Path) -> Spool:
        if partition.aside:
            missing = ",".join(name for name in self.spec.names if name not in self.types)
            values = [*map(self._as_text, self.spec.columns), literal(missing)]
            return self._copy(values, f"where {self._where(partition)}", path)
        values = [self._value(column) for column in self.spec.columns]
        known = self._known_texts(partition)
        if not known:
            return self._copy(values, f"where {self._where(partition)}", path)
        # Three quarters of the bytes are the same texts, sent again every minute. Send a number instead.
        pair = (f"s.{self.spec.series[0]}", f"s.{self.spec.repeated_text}")
        values = [f"case when known.number is null then {v} end" if v in pair else v for v in values]
        join = self.session.bind(
            "left join unnest(%s::text[], %s::text[]) with ordinality known (series, body, number) "
            f"on known.series = {pair[0]} and known.body is not distinct from {pair[1]}",
            [list(column) for column in zip(*known, strict=True)],
        )
        return self._copy(values, f"{join} where {self._where(partition)}", path, known)

    def spool_days(self, wanted: Collection[date], path: Path) -> Spool:
        """Several days of a table with no instance index, in one pass and in order of time."""
        listed = self.session.bind("%s::date[]", (sorted(wanted),))
        values = [self._value(column) for column in self.spec.columns]
        return self._copy(values, f"where {self._time}::date = any({listed}) order by {self._time}", path)

    def _copy(
        self, values: Sequence[str], rest: str, path: Path, known: Sequence[tuple[str, str | None]] = ()
    ) -> Spool:
        number = "known.number - 1" if known else "null"
        select = f"select {', '.join(values)}, {self._hash}, {number} from {self.spec.name} s {rest}"
        with path.open("wb", buffering=1 << 20) as file:
            self.session.copy(f"copy ({select}) to stdout (format csv)", file)
        return Spool(path, known)

    def _known_texts(self, partition: Partition) -> list[tuple[str, str | None]]:
        if not self.spec.repeated_text:
            return []
        rows = self.session.execute(
            f"select s.{self.spec.series[0]}, s.{self.spec.repeated_text} from {self.spec.name} s "
            f"where {self._where(partition)} order by {self._time} limit {_SEED_ROWS}"
        )
        return list(dict.fromkeys(rows)) if len(rows) == _SEED_ROWS else []

    def _where(self, partition: Partition) -> str:
        if partition.day is None:
            return "true"
        if partition.instance_id is None or self._instance is None:
            return self._during(partition.day)
        return f"{self._instance} = {partition.instance_id} and {self._during(partition.day)}"

    def _during(self, day: date) -> str:
        if self._time is None:
            # With no time to go by, everything is filed under the newest closed day.
            return str(day == days.yesterday())
        return f"{self._time} >= '{days.start_of(day)}' and {self._time} < '{days.end_of(day)}'"

    @cached_property
    def _hash(self) -> str:
        # hash_record is linear in its columns; the outer hash keeps swapped values from cancelling.
        values = (
            self._value(column) if self.types.get(column.name) == column.type else self._as_text(column)
            for column in self.spec.columns
        )
        return f"hashint4(hash_record(row({', '.join(values)})))"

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
