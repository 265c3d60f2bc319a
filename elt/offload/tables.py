"""The offload: decides which days of which tables to read, and takes those nearest to expiry first."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from pathlib import Path

from elt import clock, days
from elt.archive.index import TableIndex, update_index
from elt.archive.manifest import Digest
from elt.archive.objects import Archive
from elt.archive.origin import first_days
from elt.errors import LakehouseError, StatementTimeoutError
from elt.offload.sync import DaySync, ExtraSession, Fresh, Notice
from elt.postgres import Session
from elt.source import spool
from elt.source.failures import isolated
from elt.source.reader import TableReader
from elt.source.schema import SourceTable, inspect
from elt.specs import SNAPSHOT_RETENTION_DAYS, SPECS, Kind, TableSpec, retention
from elt.storage.records import redo_on_conflict

# DBTower's clock is not ours.
_SKEW = timedelta(hours=1)


@dataclass(frozen=True)
class Scope:
    """With no first day: every day through `last` that is new or may have changed, and `held` days."""

    first: date | None
    last: date
    lookback_days: int = 2
    snapshot_retention_days: int = SNAPSHOT_RETENTION_DAYS
    held: Collection[date] = ()

    def recent(self, count: int) -> set[date]:
        return set(days.between(self.last - days.DAY * (count - 1), self.last))


@dataclass
class OffloadResult:
    """Filled in as the offload goes, so that the caller has it even if the offload fails."""

    added: Counter[date] = field(default_factory=Counter)
    notices: list[Notice] = field(default_factory=list)
    # By table: the error that kept it from being read in full.
    failed: dict[str, LakehouseError] = field(default_factory=dict)
    # By registry: its rows in the source, and how many of them were new or changed.
    registries: dict[str, tuple[int, int]] = field(default_factory=dict)


def offload(
    archive: Archive,
    session: Session,
    scope: Scope,
    result: OffloadResult,
    specs: Sequence[TableSpec] = SPECS,
    progress: Callable[[int, int], None] = lambda done, total: None,
    extra_session: ExtraSession = nullcontext,
) -> None:
    """One table's or day's failure does not keep the others from being saved. It is raised at the end."""
    tables, since = inspect(session), first_days(archive.store)
    jobs: list[_TableJob] = []
    with archive.scratch() as scratch:
        for spec in specs:
            with isolated(spec.name, result.failed):
                reader = TableReader(session, tables[spec.name], since)
                jobs.append(_TableJob(archive, reader, tables[spec.name], scope, scratch))
        work = sorted(
            ((job, day) for job in jobs for day in job.days), key=lambda item: item[0].expiry(item[1])
        )
        for done, (job, day) in enumerate(work):
            progress(done, len(work))
            # A locked table would cost the whole timeout again on each of its days.
            if not isinstance(result.failed.get(job.spec.name), StatementTimeoutError):
                with isolated(job.spec.name, result.failed):
                    job.take(day, result, extra_session)
        progress(len(work), len(work))
    for job in jobs:
        with isolated(job.spec.name, result.failed):
            job.finish()
    if result.failed:
        raise next(iter(result.failed.values()))


class _TableJob:
    def __init__(
        self, archive: Archive, reader: TableReader, table: SourceTable, scope: Scope, scratch: Path
    ) -> None:
        self.archive, self.reader, self.spec, self.scope = archive, reader, table.spec, scope
        self.index = archive.index(self.spec)
        self.drifted = bool(table.drift(self.index.columns).broken)
        self.retention = retention(self.spec, scope.snapshot_retention_days)
        self.started = clock.now()
        self.to_read = self._days_to_read() if self.spec.dated else set()
        self.days: set[date | None] = {*self.to_read, *self._days_to_check()} if self.spec.dated else {None}
        self.done: set[date] = set()
        self.damaged: set[date] = set()
        self.prefetched = self._prefetch(scratch)
        self.index = update_index(archive.store, self.spec, self._note_source)

    def expiry(self, day: date | None) -> datetime:
        if day is None:
            return datetime.min
        return days.start_of(day) + self.retention if self.retention else datetime.max

    @redo_on_conflict
    def take(self, day: date | None, result: OffloadResult, extra_session: ExtraSession) -> None:
        deep = self.scope.first is not None or day in self.scope.held
        if day and not self.index.day(day).content_hash and not self.reader.partitions(day) and not deep:
            self.done.add(day)
            return
        cutoff = clock.now() - self.retention + _SKEW if self.retention else datetime.min
        prefetched = self.prefetched.pop(day, None) if day else None
        with self.archive.open_day(self.spec, day, deep) as archived:
            sync = DaySync(
                archived,
                self.reader,
                self.drifted,
                cutoff,
                result.notices,
                extra_session,
                prefetched,
                dict(result.failed),
            )
            if archived.damaged or (self.reader.types and (day is None or day in self.to_read)):
                sync.run()
        if day is None:
            digests = [entry.source_digest for entry in archived.entries.values() if entry.source_digest]
            result.registries[self.spec.name] = (digests[0].rows if digests else 0, sync.added)
        else:
            self.done.add(day)
            result.added[day] += sync.added
            if archived.damaged:
                self.damaged.add(day)

    def finish(self) -> None:
        def settle(index: TableIndex) -> None:
            for day in self.done:
                summary = replace(index.day(day), damaged=day in self.damaged)
                if day in self.to_read:
                    # Rows read under drift are read again once the source is fixed.
                    old = (self.started.date() - day).days >= self.scope.lookback_days
                    summary = replace(summary, read=True, settled=old and not self.drifted)
                index.days[day] = summary

        if self.done:
            update_index(self.archive.store, self.spec, settle)

    def _days_to_read(self) -> set[date]:
        scope = self.scope
        if scope.first is not None:
            return set(days.between(scope.first, scope.last))
        small = max(scope.lookback_days, SNAPSHOT_RETENTION_DAYS)
        wanted = {*scope.held, *(day for day, summary in self.index.days.items() if not summary.settled)}
        wanted |= scope.recent(scope.lookback_days)
        if not self.spec.big:
            wanted |= scope.recent(small) & self.index.days.keys()
        if self.spec.kind is Kind.MUTABLE or self.reader.day_digests:
            wanted |= self._changed_days()
        # From the oldest row ever seen, so that a day purged while we were down is on record.
        firsts = [*self.reader.first_rows.values(), *self.index.first_seen.values()]
        if firsts:
            wanted |= self._days_since(min(firsts).date()) - self.index.days.keys()
        return {day for day in wanted if day <= scope.last}

    def _days_since(self, first: date) -> set[date]:
        return set(
            days.between(max(first, self.scope.last - days.DAY * days.MAX_RANGE_DAYS), self.scope.last)
        )

    def _changed_days(self) -> set[date]:
        digests = self.reader.day_digests
        archived = (day for day, summary in self.index.days.items() if summary.rows)
        return {
            day
            for day in {*digests, *archived}
            if digests.get(day, Digest()) != self.index.day(day).source_digest
        }

    def _days_to_check(self) -> set[date]:
        """Recent days, whose objects are checked for damage while the source can still repair them."""
        recent = self.scope.recent(self.scope.snapshot_retention_days) if self.scope.first is None else set()
        return {day for day in recent if self.index.day(day).content_hash}

    def _prefetch(self, scratch: Path) -> dict[date, Fresh]:
        if self.spec.kind is not Kind.MUTABLE or self.drifted:
            return {}
        wanted = self._changed_days() & self.to_read & self.reader.day_digests.keys()
        if not wanted:
            return {}
        return spool.to_parquet_by_day(
            self.spec, self.reader.spool_days(wanted, scratch / self.spec.name), scratch
        )

    def _note_source(self, index: TableIndex) -> None:
        """Records each instance's oldest row before reading, since a later run can no longer see it."""
        index.columns |= self.reader.types.keys() & self.spec.names
        index.note_first_rows(self.reader.first_rows)
        purged = datetime.min
        if self.retention and not self.spec.pruned_by_count:
            purged = min([self.started - self.retention + _SKEW, *self.reader.first_rows.values()])
        for day in self.to_read - index.days.keys():
            before = min(purged, days.end_of(day)) if purged > days.start_of(day) else None
            index.days[day] = replace(index.day(day), purged_before=before)
