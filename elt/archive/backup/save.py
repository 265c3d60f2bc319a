"""Makes a backup. It only reads the storage and takes none of its locks, so it never holds up a run."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from secrets import token_hex
from typing import Annotated

from elt import clock
from elt.archive.backup.index import INDEX_KEYS, copy_index, sound_index
from elt.archive.backup.objects import copy_day
from elt.archive.backup.outcome import Outcome
from elt.archive.backup.records import copy_other
from elt.archive.backup.same_source import check_same_source
from elt.archive.backup.side import BACKUP_QUARANTINE, STORAGE_QUARANTINE, Side, TableDay
from elt.archive.backup.transfer import SchemaCheck, Transfer, in_groups
from elt.archive.index import DaySummary, TableIndex, index_key
from elt.archive.manifest import short_hash
from elt.archive.objects import Archive
from elt.erasure.copying import catch_up, erased_view, is_behind
from elt.erasure.record import KEY as ERASURES_KEY
from elt.erasure.record import Erasures, home_store, note_applied, read_erasures
from elt.errors import RefusedError, UsageError
from elt.specs import DATED, TableSpec
from elt.storage import records
from elt.storage.records import DamagedRecordError, Schema, stored_as
from elt.storage.store import Store

STATE_KEY = "backup.json"
Progress = Callable[[int, int], None]


class State(Schema):
    """The backup's own record. Losing it costs one slower backup."""

    # Random, and new in each backup.
    attempt: Annotated[str, stored_as("attempt")] = ""
    # When the last backup that left nothing to restore began.
    complete_at: Annotated[datetime | None, stored_as("complete_at")] = None
    # For each manifest or other key that was in order: a hash of its files' tags on both sides.
    in_order: Annotated[dict[str, str], stored_as("in_order")] = {}
    # The keys that the last backup found lost for good.
    lost: Annotated[list[str], stored_as("lost")] = []


@dataclass
class Saved(Outcome):
    # Whether a key is lost that the backup before this one did not report.
    newly_lost: bool = False


def read_state(store: Store) -> State:
    with suppress(DamagedRecordError):
        return records.load(store, STATE_KEY, State) or State()
    return State()


def open_sides(archive: Archive, store: Store, name: str) -> tuple[Side, Side]:
    """The storage and the backup."""
    backup = Side(store, name, BACKUP_QUARANTINE)
    return Side(archive.store, "the storage", STORAGE_QUARANTINE), backup


def erasures_known(archive: Archive, *sides: Side) -> Erasures:
    copies = [side.store for side in sides if ERASURES_KEY in side.tags]
    if (archive.workdir / ERASURES_KEY).exists():
        copies.append(home_store(archive.workdir))
    return read_erasures(copies)


def save(
    archive: Archive,
    store: Store,
    name: str,
    fits_schema: SchemaCheck,
    deep: bool = False,
    progress: Progress = lambda done, total: None,
) -> Saved:
    """Copy to `store`, which messages call `name`. `deep` reads every file on both sides again."""
    with archive.locks.hold("backup", "the backup"), archive.scratch() as scratch:
        started, state, outcome = clock.now(), read_state(store), Saved()
        storage, backup = open_sides(archive, store, name)
        if not storage.tags and not backup.tags:
            raise RefusedError("The storage is empty, so there is nothing to back up. Check its URL.")
        erasures = erasures_known(archive, storage, backup)
        if erasures.by_id and (is_behind(store, erasures) or is_behind(archive.store, erasures)):
            check_same_source(storage, backup, scratch, backing_up=True)
            catch_up(archive, store, erasures)
            view = erased_view(archive, archive.store, erasures, scratch / "erased")
            storage, backup = open_sides(replace(archive, store=view), store, name)
        job = _Backup(
            Transfer(storage, backup, False, deep, scratch, outcome, fits_schema),
            {} if deep else state.in_order,
        )
        if job.days or job.others or job.indexes:
            check_same_source(storage, backup, scratch, backing_up=True)
            for side in (storage, backup):
                side.check_formats([*job.others, *(table_day.manifest_key for table_day in job.days)])
                side.check_formats(map(index_key, job.indexes))
        claim(archive.store, store, state, name)
        try:
            job.run(progress)
        finally:
            if outcome.written and read_erasures([archive.store]).by_id.keys() - erasures.by_id.keys():
                # Another host has erased a text meanwhile, and we may have copied it.
                note_applied(store, "archive", "")
        outcome.newly_lost = bool(outcome.lost.keys() - set(state.lost))
        state.in_order, state.lost = job.in_order, sorted(outcome.lost)
        if not outcome.restorable:
            state.complete_at = started
        records.save(store, STATE_KEY, state)
        return outcome


def claim(storage: Store, store: Store, state: State, name: str) -> None:
    """Two addresses can lead to one place. Then the storage shows what was just written to the backup."""
    state.attempt = token_hex(8)
    records.save(store, STATE_KEY, state)
    if read_state(storage).attempt == state.attempt:
        raise UsageError(f"Nothing was backed up: {name} is the storage itself, by another address.")


class _Backup:
    def __init__(self, transfer: Transfer, before: dict[str, str]) -> None:
        self._transfer, self._sides = transfer, (transfer.storage, transfer.backup)
        storage, backup = self._sides
        # The storage's tags as first listed: whatever a run changes from now on is looked at next time.
        self._listed = dict(storage.tags)
        self.in_order: dict[str, str] = {}
        self._sums: dict[TableSpec, dict[date, DaySummary]] = {spec: {} for spec in DATED}

        def changed(name: str, keys: Iterable[str]) -> bool:
            if before.get(name) != (current := self._hash(keys)):
                return True
            self.in_order[name] = current
            return False

        days = (each for each in storage.days | backup.days if changed(each.manifest_key, self._keys(each)))
        self.days = sorted(days, key=lambda each: (each.day or date.min, each.spec.name))
        others = {key for key in storage.others | backup.others if changed(key, [key])}
        self.others = sorted(others - INDEX_KEYS)
        touched = {each.spec for each in self.days}
        self.indexes = [spec for spec in DATED if spec in touched or index_key(spec) in others]

    def run(self, progress: Progress) -> None:
        transfer = self._transfer
        # Read before the objects, so that the backup's index never calls a day settled that it has in part.
        indexes = dict(transfer.each(lambda spec: (spec, sound_index(transfer.storage, spec)), self.indexes))
        total, done = len(self.days) + len(self.others), 0
        for group in in_groups(self.days):
            transfer.each(self._copy_day, group)
            progress(done := done + len(group), total)
        transfer.each(self._copy_other, self.others)
        progress(total, total)
        transfer.each(lambda spec: self._copy_index(spec, indexes[spec]), indexes)

    def _copy_day(self, table_day: TableDay) -> None:
        with self._noting(table_day.manifest_key, lambda: self._keys(table_day)) as transfer:
            summary = copy_day(transfer, table_day)
        if table_day.day:
            self._sums[table_day.spec][table_day.day] = summary

    def _copy_other(self, key: str) -> None:
        with self._noting(key, lambda: [key]) as transfer:
            copy_other(transfer, key)

    def _copy_index(self, spec: TableSpec, index: TableIndex | None) -> None:
        key = index_key(spec)
        copy_index(self._transfer, spec, index or TableIndex(), self._sums[spec])
        if index is None and key in self._listed:
            self._transfer.outcome.restorable[key] = "is damaged in the storage"
            self.in_order.pop(key, None)
        else:
            self.in_order[key] = self._hash([key])

    @contextmanager
    def _noting(self, name: str, keys: Callable[[], Iterable[str]]) -> Iterator[Transfer]:
        """The keys are noted as in order if the block finds no problem. Other threads' do not count."""
        outcome = self._transfer.outcome
        own = Outcome(written=outcome.written)
        yield replace(self._transfer, outcome=own)
        outcome.restorable |= own.restorable
        outcome.lost |= own.lost
        outcome.warnings |= own.warnings
        if not own.problems:
            self.in_order[name] = self._hash(keys())

    def _keys(self, table_day: TableDay) -> set[str]:
        return {key for side in self._sides for key in side.days.get(table_day, ())}

    def _hash(self, keys: Iterable[str]) -> str:
        tags = self._transfer.backup.tags
        return short_hash((key, self._listed.get(key), tags.get(key)) for key in sorted(keys))
