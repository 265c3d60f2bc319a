"""Several days of the archive at once, so that their requests overlap and each index is written once for all.

The order of writes is that of a single day: the index's mark, the objects, the manifest, the index.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from elt.archive.index import DaySummary, TableIndex, update_index
from elt.archive.layout import Partition
from elt.archive.manifest import Manifest
from elt.archive.objects import Archive, ArchivedDay
from elt.errors import FormatError, LakehouseError, TransientError, first_line
from elt.specs import TableSpec
from elt.storage.overlap import side_by_side
from elt.storage.store import ConflictError, Store

# Objects wait for each other until they weigh this much. Larger ones gain little by it.
WAITING_BYTES = 1 << 20


@contextmanager
def open_batch(archive: Archive, specs: Iterable[TableSpec]) -> Iterator["Batch"]:
    """Lock these dated tables. What is put in the batch's days is safe only after `Batch.commit`."""
    with archive.lock_all(specs), archive.scratch() as scratch:
        yield Batch(archive.store, scratch)


class Batch:
    def __init__(self, store: Store, scratch: Path) -> None:
        self._store, self._scratch = store, scratch
        self._read: dict[tuple[str, date], ArchivedDay] = {}
        # In the order of their opening, which is also that of their uploads.
        self._open: list[ArchivedDay] = []
        self._waiting_bytes = 0
        # The days that could not be written. The others do not suffer for it.
        self.errors: dict[ArchivedDay, LakehouseError] = {}

    def read_ahead(self, wanted: Iterable[tuple[TableSpec, date]]) -> None:
        """Read these days' manifests and listings. An error of a single day is left for `open` to meet."""

        def read(each: tuple[TableSpec, date]) -> None:
            spec, day = each
            with self._noting_errors([]):
                self._read[spec.name, day] = ArchivedDay(self._store, spec, day, self._scratch)

        side_by_side(self._store, read, wanted)

    def open(self, spec: TableSpec, day: date, deep: bool = False) -> ArchivedDay:
        """As `Archive.open_day`. Each day may be opened once."""
        archived = self._read.pop((spec.name, day), None) or ArchivedDay(
            self._store, spec, day, self._scratch
        )
        archived.check(deep)
        archived.on_waiting = lambda size: self._note_waiting(archived, size)
        self._open.append(archived)
        return archived

    def commit(self) -> None:
        manifests: dict[ArchivedDay, Manifest] = {}

        def save(archived: ArchivedDay) -> None:
            with self._noting_errors([archived]):
                manifests[archived] = archived.save_manifest()

        changed = [each for each in self._sound(self._open) if each.is_changed]
        self._upload(changed)
        side_by_side(self._store, save, self._sound(changed))
        self._update_indexes(self._sound(changed), lambda archived, summary: summary.of(manifests[archived]))

    def _note_waiting(self, archived: ArchivedDay, size: int) -> None:
        self._waiting_bytes += size
        if self._waiting_bytes >= WAITING_BYTES:
            try:
                self._upload([each for each in self._sound(self._open) if each.waiting])
            except (LakehouseError, OSError) as error:
                # The caller has not finished this object's entry, so no manifest may take it.
                self.errors.setdefault(archived, TransientError(first_line(error)))
                raise
        if archived in self.errors:
            raise self.errors[archived]

    def _upload(self, changed: Sequence[ArchivedDay]) -> None:
        def upload(each: tuple[ArchivedDay, Partition]) -> None:
            archived, partition = each
            with self._noting_errors([archived]):
                archived.upload(partition)

        unmarked = [each for each in changed if not each.unfinished]
        self._update_indexes(unmarked, lambda _, summary: replace(summary, writing=True))
        for archived in self._sound(unmarked):
            archived.unfinished = True
        objects = [(each, partition) for each in self._sound(changed) for partition in each.waiting]
        side_by_side(self._store, upload, objects)
        self._waiting_bytes = 0

    def _update_indexes(
        self, changed: Sequence[ArchivedDay], change: Callable[[ArchivedDay, DaySummary], DaySummary]
    ) -> None:
        def update(table: Sequence[ArchivedDay]) -> None:
            def apply(index: TableIndex) -> None:
                index.days |= {each.day: change(each, index.day(each.day)) for each in table if each.day}

            with self._noting_errors(table):
                update_index(self._store, table[0].spec, apply)

        by_table: dict[str, list[ArchivedDay]] = {}
        for archived in changed:
            by_table.setdefault(archived.spec.name, []).append(archived)
        side_by_side(self._store, update, by_table.values())

    def _sound(self, chosen: Iterable[ArchivedDay]) -> list[ArchivedDay]:
        return [each for each in chosen if each not in self.errors]

    @contextmanager
    def _noting_errors(self, affected: Iterable[ArchivedDay]) -> Iterator[None]:
        """Only an error that would meet every day is raised."""
        try:
            yield
        except LakehouseError as error:
            if isinstance(error, TransientError | FormatError) and not isinstance(error, ConflictError):
                raise
            for archived in affected:
                self.errors.setdefault(archived, error)
