"""Gathers the evidence that the axes judge: it reads a day's objects, and compares them with the source."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from elt import days
from elt.archive import parquet
from elt.archive.batch import Batch, open_batch
from elt.archive.contents import Indexes, first_archived_day, read_instances
from elt.archive.index import DaySummary
from elt.archive.layout import Partition
from elt.archive.objects import Archive, ArchivedDay, DamageError, new_file
from elt.archive.odd_rows import OddRow, OddRows, list_files
from elt.archive.origin import LakeIds, first_days, read_reuses
from elt.archive.union import Union, scratch_database
from elt.errors import LakehouseError
from elt.postgres import Session
from elt.source import spool
from elt.source.failures import isolated
from elt.source.reader import TableReader
from elt.source.schema import Drift, inspect
from elt.specs import DATED, HEALTH, UNDATED, TableSpec
from elt.storage.overlap import side_by_side
from elt.storage.store import Store

Seconds = NDArray[np.float64]

# The most that is read ahead at once. The tables are locked meanwhile.
_DAYS_AHEAD, _ROWS_AHEAD = 16, 2_000_000


@dataclass(frozen=True)
class Samples:
    """One instance's day in a sampled table. Times are seconds since midnight, distinct and in order."""

    rows: int = 0
    times: Seconds = field(default_factory=lambda: np.empty(0))
    # Of health samples: those that found the instance down.
    down: Seconds = field(default_factory=lambda: np.empty(0))


@dataclass
class TableEvidence:
    spec: TableSpec
    drift: Drift = field(default_factory=Drift)
    content_hash: str = ""
    archived_rows: int = 0
    stranded_rows: int = 0
    # None: the source was not asked.
    source_rows: int | None = None
    # Source rows that the archive lacks.
    unarchived: dict[Partition, int] = field(default_factory=dict)
    damaged: dict[Partition, str] = field(default_factory=dict)
    # Partitions that the source or a manifest has, and the storage has not.
    absent: set[Partition] = field(default_factory=set)
    samples: dict[int, Samples] = field(default_factory=dict)
    # Why the source's table could not be read, if it could not.
    unreadable: str = ""
    # Source rows that were a second history of the day, and are kept apart.
    apart_rows: int = 0
    # Source rows of the day that are kept as odd rows, and are in none of the counts above.
    odd_rows: int = 0


class EvidenceReader:
    """Reads a day's objects, and compares them with the source if there is a session."""

    def __init__(self, archive: Archive, indexes: Indexes, session: Session | None) -> None:
        self.archive, self.indexes = archive, indexes
        self.instances = read_instances(archive)
        self.lake_ids = LakeIds(self.instances, read_reuses(archive.store))
        tables = inspect(session) if session else {}
        since = first_days(archive.store) if session else {}
        self._readers = {
            name: TableReader(session, table, since, archive) for name, table in tables.items() if session
        }
        # By table: the error with which reading it from the source failed. It is not asked again.
        self.unreadable: dict[str, LakehouseError] = {}
        for spec in UNDATED if session else ():
            with isolated(spec.name, self.unreadable):
                self._readers[spec.name].digest(Partition(spec, None))
        seen = {spec.name: archive.index(spec) for spec in UNDATED if session} | dict(indexes)
        self.drifts: Mapping[str, Drift] = {
            name: table.drift(seen[name].columns) for name, table in tables.items()
        }

    def gather(self, day: date) -> list[TableEvidence]:
        with self.reading([day]) as gather:
            return gather(day)

    def in_groups(self, chosen: Iterable[date]) -> Iterator[list[date]]:
        """The days in order, in groups that are small enough for `reading`."""
        group, rows = list[date](), 0
        for day in sorted(chosen):
            more = sum(index.day(day).rows for index in self.indexes.values())
            if group and (len(group) == _DAYS_AHEAD or rows + more > _ROWS_AHEAD):
                yield group
                group, rows = [], 0
            group.append(day)
            rows += more
        if group:
            yield group

    @contextmanager
    def reading(self, group: Sequence[date]) -> Iterator[Callable[[date], list[TableEvidence]]]:
        """Read these days' objects side by side, and yield `gather` for them."""
        with open_batch(self.archive, DATED) as batch:
            objects = _Objects(batch, self.archive.store)
            objects.read([(spec, day) for day in group for spec in DATED if self._has_rows(spec, day)])
            yield lambda day: [self._table(objects, spec, day) for spec in DATED]
            batch.commit()
            for error in batch.errors.values():
                raise error

    @cached_property
    def first_day(self) -> date:
        """The oldest day on which the archive or the source has a row, and yesterday at the latest."""
        in_source = self.source_days(days.yesterday())
        return min([first_archived_day(self.indexes), days.yesterday(), *in_source])

    def source_days(self, last: date) -> set[date]:
        """The days through `last` on which the source may have rows."""
        first, found = last, set[date]()
        for name, reader in self._readers.items():
            if name not in self.unreadable:
                with isolated(name, self.unreadable):
                    first = min([first, *(moment.date() for moment in reader.first_rows.values())])
                    found |= {day for day in (*reader.day_digests, *reader.extent.lone_days) if day <= last}
        return found | set(days.between(max(first, last - days.DAY * days.MAX_RANGE_DAYS), last))

    def _has_rows(self, spec: TableSpec, day: date) -> bool:
        return bool(self.indexes[spec.name].day(day).content_hash)

    def _table(self, objects: "_Objects", spec: TableSpec, day: date) -> TableEvidence:
        if spec.name in self._readers and spec.name not in self.unreadable:
            with isolated(spec.name, self.unreadable):
                return self._evidence(objects, spec, day, self._readers[spec.name])
        evidence = self._evidence(objects, spec, day, None)
        evidence.unreadable = str(self.unreadable.get(spec.name, ""))
        return evidence

    def _evidence(
        self, objects: "_Objects", spec: TableSpec, day: date, reader: TableReader | None
    ) -> TableEvidence:
        evidence = TableEvidence(spec, self.drifts.get(spec.name, Drift()), source_rows=0 if reader else None)
        in_source = reader.partitions(day) if reader else []
        if not in_source and not self._has_rows(spec, day):
            return evidence
        archived, evidence.samples = objects.of(spec, day)
        for partition in in_source:
            assert reader
            _reconcile(archived, reader, partition, evidence)
        summary = DaySummary().of({partition.key: entry for partition, entry in archived.entries.items()})
        evidence.content_hash, evidence.archived_rows = summary.content_hash, summary.rows
        evidence.stranded_rows = summary.stranded
        if not reader:
            evidence.odd_rows = sum(entry.odd_rows for entry in archived.entries.values())
        evidence.damaged = dict(sorted(archived.damaged.items(), key=lambda each: each[0].key))
        evidence.absent |= {partition for partition in archived.damaged if not archived.exists(partition)}
        return evidence


class _Objects:
    """The open days of a batch, each with the samples in its objects."""

    def __init__(self, batch: Batch, store: Store) -> None:
        self._batch, self._store = batch, store
        self._days: dict[tuple[str, date], tuple[ArchivedDay, dict[int, Samples]]] = {}

    def of(self, spec: TableSpec, day: date) -> tuple[ArchivedDay, dict[int, Samples]]:
        if (spec.name, day) not in self._days:
            self.read([(spec, day)])
        return self._days[spec.name, day]

    def read(self, wanted: Sequence[tuple[TableSpec, date]]) -> None:
        self._batch.read_ahead(wanted)
        opened = {
            (spec.name, day): (self._batch.open(spec, day), dict[int, Samples]()) for spec, day in wanted
        }
        objects = [
            (archived, partition, day, samples)
            for (_, day), (archived, samples) in opened.items()
            for partition in archived.entries.keys() - archived.damaged.keys()
        ]
        side_by_side(self._store, lambda each: _read_object(*each), objects)
        self._days |= opened


def _read_object(archived: ArchivedDay, partition: Partition, day: date, samples: dict[int, Samples]) -> None:
    try:
        path = archived.fetch(partition)
    except DamageError as error:
        archived.damaged[partition] = error.problem
        return
    rows, promised = parquet.footer(path, partition.key).rows, archived.entries[partition].rows
    if rows != promised:
        archived.damaged[partition] = f"holds {rows} rows, and its manifest says {promised}"
    elif partition.spec.sampling and partition.instance_id is not None and not partition.aside:
        samples[partition.instance_id] = _samples(partition.spec, path, day, rows)
    path.unlink()


def _samples(spec: TableSpec, path: Path, day: date, rows: int) -> Samples:
    def seconds(moments: pa.ChunkedArray) -> Seconds:
        distinct = pc.unique(moments).to_numpy(zero_copy_only=False)
        return np.asarray((distinct - np.datetime64(days.start_of(day))) / np.timedelta64(1, "s"))

    times, down = [np.empty(0)], [np.empty(0)]
    for table in parquet.read(path, [spec.time_column, "up"] if spec is HEALTH else [spec.time_column]):
        times.append(seconds(table[spec.time_column]))
        if spec is HEALTH:
            down.append(seconds(table[spec.time_column].filter(pc.invert(table["up"]))))
    return Samples(rows, np.unique(np.concatenate(times)), np.unique(np.concatenate(down)))


def _reconcile(
    archived: ArchivedDay, reader: TableReader, partition: Partition, evidence: TableEvidence
) -> None:
    digest = reader.digest(partition)
    # Under drift, the rows are saved as text beside the main object.
    kept = partition.twin(aside=bool(evidence.drift.broken))
    entry, odd = archived.entries.get(kept), 0
    if partition in archived.damaged or kept in archived.damaged or digest.rows == 0:
        pass
    elif entry and entry.apart_digest == digest:
        evidence.apart_rows += digest.rows
    elif entry and entry.source_digest == digest:
        odd = entry.odd_rows
    elif entry or partition not in archived.entries:
        # A purge changes the digest too, and odd rows have no object, so only the rows themselves can tell.
        lacking, odd = _compare_rows(archived, reader, kept, digest.rows)
        if lacking:
            evidence.unarchived[partition] = lacking
            evidence.absent |= set() if entry else {partition}
    evidence.source_rows = (evidence.source_rows or 0) + digest.rows - odd
    evidence.odd_rows += odd


def _compare_rows(archived: ArchivedDay, reader: TableReader, kept: Partition, rows: int) -> tuple[int, int]:
    """Of the partition's `rows` in the source: how many are not saved, and how many are saved as odd rows."""
    odd_rows = OddRows(archived.store, kept.spec, list_files(archived.store), archived.scratch)
    if kept not in archived.entries and kept.day not in odd_rows.days:
        return rows, 0
    fresh, odd = new_file(archived.scratch), list[OddRow]()
    spool.to_parquet(kept.stored_spec, reader.spool(kept, fresh.with_suffix(".copy")), fresh, odd.extend)
    saved = sum(map(odd_rows.has, odd))
    with scratch_database(archived.scratch) as con:
        current = archived.fetch(kept) if kept in archived.entries else None
        return Union(con, kept.stored_spec, current, fresh).added + len(odd) - saved, saved
