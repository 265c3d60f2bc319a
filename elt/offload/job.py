"""The offload of one table: which of its days to read, and what to note in its index."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path

from elt import clock, days
from elt.archive.index import TableIndex, update_index
from elt.archive.layout import Partition
from elt.archive.manifest import Digest
from elt.archive.objects import Archive, ArchivedDay
from elt.archive.odd_rows import OddFile, OddRows
from elt.errors import LakehouseError
from elt.offload.sync import DaySync, Event, ExtraSession, Fresh, Notice
from elt.source import spool
from elt.source.extent import SKEW
from elt.source.reader import TableReader
from elt.source.schema import SourceTable
from elt.specs import EARLIEST_DAY, SNAPSHOT_RETENTION_DAYS, Kind, retention
from elt.storage.records import redo_on_conflict

# For this long, the day of an odd row is compared with the source, in case the row has been corrected.
_ODD_DAYS_WATCHED = 35
_IDS_NAMED = 5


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


class TableJob:
    def __init__(
        self,
        archive: Archive,
        reader: TableReader,
        table: SourceTable,
        scope: Scope,
        scratch: Path,
        seen_until: datetime,
        odd_files: Sequence[OddFile],
    ) -> None:
        self.archive, self.reader, self.spec, self.scope = archive, reader, table.spec, scope
        self.scratch, self.seen_until = scratch, seen_until
        self.index = archive.index(self.spec)
        self.drifted = bool(table.drift(self.index.columns).broken)
        self.retention = retention(self.spec, scope.snapshot_retention_days)
        self.odd_rows = OddRows(archive.store, self.spec, odd_files, scratch)
        self.started = clock.now()
        self.to_read: set[date] = set()
        self.days: set[date | None] = set()
        self.prefetched: dict[date, Fresh] = {}
        self.done: set[date] = set()
        self.damaged: set[date] = set()
        # The days that this offload is the first to find purged before they were read.
        self.lost: set[date] = set()

    def plan(self) -> None:
        """Choose the days, and save what is read for the whole table at once."""
        self._forget_wrong_first_rows(self.index)
        if self.spec.dated:
            self.to_read = self._days_to_read()
            self.prefetched = self._prefetch()
            self._keep_undated_rows()

    def record_plan(self) -> None:
        """Asks only the storage. No day is taken before this."""
        self.index = update_index(self.archive.store, self.spec, self._note_source)
        self.days = {*self.to_read, *self._days_to_check()} if self.spec.dated else {None}

    def notices(self) -> Iterator[Notice]:
        by_problem: dict[str, list[str]] = {}
        for id_, problem in sorted(self.odd_rows.added, key=lambda row: (row[0] or "").zfill(20)):
            by_problem.setdefault(problem, []).append(id_ or "NULL")
        for problem, ids in by_problem.items():
            more = f" and {len(ids) - _IDS_NAMED} more" if len(ids) > _IDS_NAMED else ""
            yield Notice(
                Event.ODD, None, f"{self.spec.name} id {', '.join(ids[:_IDS_NAMED])}{more}: {problem}"
            )
        for day in sorted(self.lost):
            yield Notice(Event.PURGED, day, f"rows of {self.spec.name} were purged before they were read")

    def expiry(self, day: date | None) -> datetime:
        if day is None:
            return datetime.min
        return days.start_of(day) + self.retention if self.retention else datetime.max

    def skip_if_empty(self, day: date) -> bool:
        """Whether neither the archive nor the source has a row of the day, which is then done."""
        if self.index.day(day).content_hash or self.reader.partitions(day) or self.is_deep(day):
            return False
        self.done.add(day)
        return True

    def is_deep(self, day: date | None) -> bool:
        return self.scope.first is not None or day in self.scope.held

    @redo_on_conflict
    def take(self, day: date | None, result: OffloadResult, extra_session: ExtraSession) -> None:
        """One day by itself, or a registry."""
        with self.archive.open_day(self.spec, day, self.is_deep(day)) as archived:
            added = self.copy(archived, result, extra_session)
        self.note_saved(archived, added, result)

    def copy(self, archived: ArchivedDay, result: OffloadResult, extra_session: ExtraSession) -> int:
        """Put the source's rows in the open day, and return how many are new."""
        day = archived.day
        sync = DaySync(
            archived,
            self.reader,
            self.drifted,
            clock.now() - self.retention + SKEW if self.retention else datetime.min,
            result.notices,
            extra_session,
            self.prefetched.pop(day, None) if day else None,
            dict(result.failed),
            self.odd_rows,
        )
        if archived.damaged or (self.reader.types and (day is None or day in self.to_read)):
            sync.run()
        return sync.added

    def note_saved(self, archived: ArchivedDay, added: int, result: OffloadResult) -> None:
        day = archived.day
        if day is None:
            digests = [entry.source_digest for entry in archived.entries.values() if entry.source_digest]
            result.registries[self.spec.name] = (digests[0].rows if digests else 0, added)
        else:
            self.done.add(day)
            result.added[day] += added
            if archived.damaged:
                self.damaged.add(day)

    def finish(self) -> None:
        # The look-back runs on the source's clock, so a day stays open until the source is past it.
        source_day = min(self.started, self.seen_until).date()

        def settle(index: TableIndex) -> None:
            for day in self.done:
                summary = replace(index.day(day), damaged=day in self.damaged)
                if day in self.to_read:
                    # Rows read under drift are read again once the source is fixed.
                    old = (source_day - day).days >= max(self.scope.lookback_days, 1)
                    summary = replace(summary, read=True, settled=old and not self.drifted)
                index.days[day] = summary

        if self.done:
            update_index(self.archive.store, self.spec, settle)

    def _days_to_read(self) -> set[date]:
        scope = self.scope
        if scope.first is not None:
            return set(days.between(scope.first, scope.last))
        small = max(scope.lookback_days, SNAPSHOT_RETENTION_DAYS)
        wanted = {*scope.held, *self._open_days(), *scope.recent(scope.lookback_days)}
        wanted |= self.odd_rows.days & scope.recent(_ODD_DAYS_WATCHED)
        wanted |= self.reader.days_of(self.odd_rows.ids(None))
        wanted |= self.reader.extent.lone_days - self.index.days.keys()
        if not self.spec.big:
            wanted |= scope.recent(small) & self.index.days.keys()
        if self.spec.kind is Kind.MUTABLE or self.reader.day_digests:
            wanted |= self._changed_days()
        # From the oldest row ever seen, so that a day purged while we were down is on record.
        firsts = [*self.reader.first_rows.values(), *self.index.first_seen.values()]
        if firsts:
            wanted |= self._days_since(min(firsts).date()) - self.index.days.keys()
        return {day for day in wanted if EARLIEST_DAY <= day <= scope.last}

    def _open_days(self) -> set[date]:
        """Days that are not settled. One that was read waits until the source has reached it."""
        return {
            day
            for day, summary in self.index.days.items()
            if not summary.settled and (not summary.read or day <= self.seen_until.date())
        }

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

    def _prefetch(self) -> dict[date, Fresh]:
        if self.spec.kind is not Kind.MUTABLE or self.drifted:
            return {}
        wanted = self._changed_days() & self.to_read & self.reader.day_digests.keys()
        if not wanted:
            return {}
        spooled = self.reader.spool_days(wanted, self.scratch / self.spec.name)
        return spool.to_parquet_by_day(self.spec, spooled, self.scratch, self.odd_rows.keep)

    def _keep_undated_rows(self) -> None:
        if spooled := self.reader.spool_undated(self.scratch / f"{self.spec.name}-undated"):
            as_text = Partition(self.spec, None, aside=True).stored_spec
            spool.to_parquet(as_text, spooled, spooled.path.with_suffix(".parquet"), self.odd_rows.keep)

    def _forget_wrong_first_rows(self, index: TableIndex) -> None:
        """An earlier release took any row for the start of the history, and so does a rebuilt index."""
        wrong = self.reader.extent.stray_days | (
            self.reader.extent.lone_days if self.spec.sampling else set()
        )
        index.first_seen = {
            instance: moment
            for instance, moment in index.first_seen.items()
            if moment.date() >= EARLIEST_DAY and moment.date() not in wrong
        }

    def _note_source(self, index: TableIndex) -> None:
        """Records each instance's oldest row before reading, since a later run can no longer see it."""
        self._forget_wrong_first_rows(index)
        # Rows that were purged before the first offload were never ours to read.
        ours_since = min(index.first_seen.values(), default=datetime.max)
        index.columns |= self.reader.types.keys() & self.spec.names
        index.note_first_rows(self.reader.first_rows)
        purged = datetime.min
        if self.retention and not self.spec.pruned_by_count:
            purged = min([self.started - self.retention + SKEW, *self.reader.first_rows.values()])
        self.lost = set()
        for day in self.to_read - index.days.keys():
            gone = purged > days.start_of(day) and day not in self.reader.extent.lone_days
            before = min(purged, days.end_of(day)) if gone else None
            index.days[day] = replace(index.day(day), purged_before=before)
            if before and before > ours_since and self.spec.sampling:
                self.lost.add(day)
