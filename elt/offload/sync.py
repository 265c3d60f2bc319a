"""Copies one table and day from the source into the archive, and repairs its objects if it can."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path

from elt.archive import parquet
from elt.archive.layout import Partition
from elt.archive.manifest import Digest
from elt.archive.objects import ArchivedDay, new_file
from elt.archive.odd_rows import OddRow, OddRows, list_files
from elt.archive.union import Union, scratch_database
from elt.errors import LakehouseError
from elt.offload import aside
from elt.postgres import Session
from elt.source import spool
from elt.source.failures import isolated
from elt.source.reader import TableReader, instance_ids
from elt.specs import INSTANCES

# The source's rows as a parquet file, and their digest.
Fresh = tuple[Path, Digest]
ExtraSession = Callable[[], AbstractContextManager[Session | None]]

# Partitions of this size are worth a second connection.
HEAVY_BYTES = 1 << 20


class Event(StrEnum):
    VANISHED = "vanished"
    REUSED = "reused"
    DIVERGED = "diverged"
    REPAIRED = "repaired"
    DAMAGED = "damaged"
    ODD = "odd"
    PURGED = "purged"


@dataclass(frozen=True)
class Notice:
    event: Event
    day: date | None
    text: str


@dataclass
class DaySync:
    archived: ArchivedDay
    reader: TableReader
    drifted: bool
    # Rows older than this may have been purged by DBTower's retention.
    cutoff: datetime
    notices: list[Notice]
    extra_session: ExtraSession
    prefetched: Fresh | None = None
    # The tables that have failed in this offload, so that a locked registry is waited for only once.
    unreadable: dict[str, LakehouseError] = field(default_factory=dict)
    odd_rows: OddRows | None = None
    added: int = field(default=0, init=False)
    _heavy: bool = field(default=False, init=False)

    def run(self) -> None:
        in_source = set(self.reader.partitions(self.archived.day))
        known = (*self.archived.entries, *self.archived.damaged)
        partitions = in_source | {partition.twin(aside=False) for partition in known}
        todo = deque(sorted(partitions, key=lambda partition: partition.instance_id or 0))
        with ThreadPoolExecutor(1) as storer, ThreadPoolExecutor(1) as helper:
            helping = None
            for _ in self._work(todo, in_source, storer):
                if self._heavy and todo and not helping:
                    helping = helper.submit(self._help, todo, in_source, storer)
            if helping:
                self.added += helping.result()
        for partition, entry in list(self.archived.entries.items()):
            if entry.stranded:
                promote = not self.drifted and partition.spec.dated
                self.added += aside.settle(self.archived, partition, promote)
        for partition, problem in self.archived.damaged.items():
            self._notice(Event.DAMAGED, f"{partition.key} {problem}, and the source cannot restore it")

    def _work(self, todo: deque[Partition], in_source: Set[Partition], storer: Executor) -> Iterator[None]:
        """Yields after each partition. The source sends the next while the last is compressed and stored."""
        storing: Future[None] | None = None
        try:
            while partition := _next(todo):
                if store := self._read(partition, partition in in_source):
                    if storing:
                        storing.result()
                    storing = storer.submit(store)
                yield
        finally:
            # A failure stops the other connection too.
            todo.clear()
        if storing:
            storing.result()

    def _help(self, todo: deque[Partition], in_source: Set[Partition], storer: Executor) -> int:
        """Share the partitions with a second connection, and return the rows that it added."""
        with self.extra_session() as session:
            if session is None:
                return 0
            twin = replace(self, reader=self.reader.on(session))
            for _ in twin._work(todo, in_source, storer):
                pass
            return twin.added

    def _read(self, partition: Partition, in_source: bool) -> Callable[[], None] | None:
        """Do all that needs the source, and return the rest of the work, if there is any."""
        self._restore_second_copy(partition)
        if self.drifted or (
            partition in self.archived.damaged and not self._repairable(partition, in_source)
        ):
            partition = partition.twin(aside=True)
            if not in_source or (
                partition in self.archived.damaged and not self._repairable(partition, True)
            ):
                return None
        entry, damaged = self.archived.entries.get(partition), partition in self.archived.damaged
        if entry is None and not in_source:
            return None
        if (
            entry
            and not damaged
            and entry.accounts_for(self.reader.digest(partition) if in_source else Digest())
        ):
            return None
        convert = self._extract(partition)
        if damaged and not self._repairable(partition, in_source):
            return None  # a purge overtook the read
        watched = entry and partition.spec.dated and not partition.aside
        instances = self._instances() if watched else []
        return lambda: self._store(partition, convert(), instances)

    def _instances(self) -> list[int]:
        """Those whose archived rows of this day should still be in the source. Empty if that is unknown."""
        day, first_days = self.archived.day or date.max, self.reader.first_days
        if INSTANCES.name not in self.unreadable:
            with isolated(INSTANCES.name, self.unreadable):
                return [
                    each for each in instance_ids(self.reader.session) if first_days.get(each, day) <= day
                ]
        return []

    def _extract(self, partition: Partition) -> Callable[[], Fresh]:
        if (fresh := self.prefetched) and not partition.aside and partition not in self.archived.damaged:
            return lambda: fresh
        path = new_file(self.archived.scratch)
        spooled = self.reader.spool(partition, path.with_suffix(".copy"))
        self._heavy |= spooled.size > HEAVY_BYTES

        def convert() -> Fresh:
            digest = spool.to_parquet(partition.stored_spec, spooled, path, self._keep_odd)
            spooled.path.unlink(missing_ok=True)
            return path, digest

        return convert

    def _keep_odd(self, rows: Sequence[OddRow]) -> None:
        spec, store = self.reader.spec, self.archived.store
        (self.odd_rows or OddRows(store, spec, list_files(store), self.archived.scratch)).keep(rows)

    def _repairable(self, partition: Partition, in_source: bool) -> bool:
        """Whether the source provably still has every row that the object held."""
        entry = self.archived.entries.get(partition)
        if entry is None or not in_source:
            return in_source
        whole = entry.source_digest is not None and entry.source_digest.rows == entry.rows + entry.odd_rows
        # An odd row's id may be NULL, or above the object's highest.
        up_to_id = None if entry.odd_rows else entry.max_id
        return whole and self.reader.digest(partition, up_to_id) == entry.source_digest

    def _restore_second_copy(self, partition: Partition) -> None:
        if (
            partition in self.archived.damaged
            and partition.day is None
            and (copy := self.archived.second_copy())
        ):
            self._notice(Event.REPAIRED, f"{partition.key} was restored from its second copy")
            self.archived.put(partition, copy, self.archived.entries[partition].source_digest)

    def _store(self, partition: Partition, fresh: Fresh, instances: Collection[int]) -> None:
        path, digest = fresh
        archived, spec = self.archived, partition.stored_spec
        before, damaged = archived.entries.get(partition), partition in archived.damaged
        current = archived.fetch(partition) if before and not damaged else None
        ordinary = parquet.footer(path, partition.key).rows
        if current is None and ordinary == 0:
            return
        if current is None and spec.dated and not parquet.has_repeated_ids(path):
            archived.put(partition, path, digest)
        else:
            self._unite(partition, current, fresh, instances)
        path.unlink()
        if archived.entries[partition].source_digest == digest:
            archived.entries[partition] = replace(
                archived.entries[partition], odd_rows=digest.rows - ordinary
            )
        if damaged:
            self._notice(Event.REPAIRED, f"{partition.key} was repaired from the source")
        if not partition.aside:
            self.added += archived.entries[partition].rows - (before.rows if before else 0)

    def _unite(
        self, partition: Partition, current: Path | None, fresh: Fresh, instances: Collection[int]
    ) -> None:
        archived = self.archived
        with scratch_database(archived.scratch) as con:
            union = Union(con, partition.stored_spec, current, fresh[0])
            if current and union.is_second_history():
                archived.keep_apart(partition, fresh[0], fresh[1])
                text = f"the source has another history of {partition.folder}; its rows are kept apart"
                self._notice(Event.DIVERGED, text)
                return
            odd_ids = self.odd_rows.ids(None) | self.odd_rows.ids(archived.day) if self.odd_rows else ()
            vanished = union.vanished(self.cutoff, instances, odd_ids) if instances else 0
            if union.added:
                merged = new_file(archived.scratch)
                union.write(merged, archived.lineage(partition, current) if current else ())
                archived.put(partition, merged, fresh[1])
                if not partition.aside and (reused := union.reused_ids()):
                    text = f"{reused} ids in {partition.folder} came back with other content; both are kept"
                    self._notice(Event.REUSED, text)
        entry = archived.entries[partition]
        if vanished > entry.vanished:
            text = f"{vanished} rows of {partition.folder} left the source before their time; ours are kept"
            self._notice(Event.VANISHED, text)
        archived.entries[partition] = replace(entry, source_digest=fresh[1], vanished=vanished)

    def _notice(self, event: Event, text: str) -> None:
        self.notices.append(Notice(event, self.archived.day, text))


def _next(todo: deque[Partition]) -> Partition | None:
    try:
        return todo.popleft()
    except IndexError:
        return None
