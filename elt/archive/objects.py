"""The archive: objects first, then their manifest, then the table's index. It only ever grows."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import count
from pathlib import Path

from elt.archive import copies, parquet
from elt.archive.index import TableIndex, read_index, update_day
from elt.archive.layout import APART, Partition, partition_of
from elt.archive.manifest import Digest, Entry, Manifest, read_manifest, write_manifest
from elt.archive.reindex import refresh_index
from elt.archive.rewriting import Rewriting
from elt.errors import LakehouseError
from elt.specs import DATED, TableSpec
from elt.storage.locks import Locks, scratch_folder
from elt.storage.overlap import side_by_side
from elt.storage.store import Store, is_remote
from elt.storage.views import OverlayStore

_names = count()


class DamageError(LakehouseError):
    """An object is missing, or is not what its manifest says."""

    def __init__(self, partition: Partition, problem: str) -> None:
        super().__init__(f"{partition.key} {problem}")
        self.partition, self.problem = partition, problem


@dataclass(frozen=True)
class Archive:
    store: Store
    workdir: Path
    rewriting: Rewriting = field(default_factory=Rewriting)
    # Without them, the locks hold for this `workdir` only.
    shared_locks: Locks | None = None

    @property
    def locks(self) -> Locks:
        return self.shared_locks or Locks(self.workdir / "locks")

    def lock(self, spec: TableSpec, shared: bool = False) -> AbstractContextManager[None]:
        """Keeps runs from reading a half-written day. If it is lost, conditional writes protect the rows."""
        return self.locks.hold_in_turn(spec.name, f"the archive of {spec.name}", shared)

    @contextmanager
    def lock_all(self, specs: Iterable[TableSpec]) -> Iterator[None]:
        """Always in one order, or two runs could wait for each other."""
        with ExitStack() as stack:
            for _, spec in sorted({spec.name: spec for spec in specs}.items()):
                stack.enter_context(self.lock(spec))
            yield

    def scratch(self) -> AbstractContextManager[Path]:
        return scratch_folder(self.workdir / "scratch")

    def index(self, spec: TableSpec, all_objects: bool = False) -> TableIndex:
        """The table's index, brought up to date with the manifests and with what a crashed run left."""
        with self.scratch() as scratch:
            index = refresh_index(self.store, spec, scratch, all_objects)
        unfinished = [day for day, summary in index.days.items() if summary.writing]
        for day in unfinished:
            with self.open_day(spec, day) as archived:
                archived.unfinished = True
        return (read_index(self.store, spec) or index) if unfinished else index

    def indexes(self, all_objects: bool = False) -> dict[str, TableIndex]:
        return self._by_table(lambda spec: self.index(spec, all_objects))

    def stored_indexes(self) -> dict[str, TableIndex]:
        """The indexes as they were last written, not compared with the manifests."""
        return self._by_table(lambda spec: read_index(self.store, spec) or TableIndex())

    def _by_table(self, read: Callable[[TableSpec], TableIndex]) -> dict[str, TableIndex]:
        return dict(side_by_side(self.store, lambda spec: (spec.name, read(spec)), DATED))

    def read_only(self) -> "Archive":
        """The same archive, for a command that must not change it. Repairs of records stay in memory."""
        return replace(self, store=OverlayStore(self.store))

    @contextmanager
    def open_day(self, spec: TableSpec, day: date | None, deep: bool = False) -> Iterator["ArchivedDay"]:
        """One table and day, locked and checked. `deep` reads even the objects that look untouched."""
        with self.lock(spec), self.scratch() as scratch:
            archived = ArchivedDay(self.store, spec, day, scratch)
            archived.check(deep)
            yield archived
            archived.commit()


def fetch_verified(store: Store, partition: Partition, entry: Entry, folder: Path) -> Path:
    """A private copy of the object, which is exactly what the manifest describes."""
    path = new_file(folder)
    if store.fetch(partition.key, path) is None:
        raise DamageError(partition, "is missing")
    if parquet.sha256(path) != entry.sha256:
        raise DamageError(partition, "differs from its manifest")
    if is_remote(store):
        copies.keep(entry.sha256, path)
    return path


def new_file(folder: Path) -> Path:
    return folder / f"{next(_names)}.parquet"


class ArchivedDay:
    """The objects of one table and day, while they are being added to."""

    def __init__(self, store: Store, spec: TableSpec, day: date | None, scratch: Path) -> None:
        self.store, self.spec, self.day, self.scratch = store, spec, day, scratch
        self._stored = read_manifest(store, spec, day)
        self._tags = store.tags(Partition(spec, day).folder)
        self.entries = {
            partition: entry for key, entry in self._stored.items() if (partition := partition_of(spec, key))
        }
        self.damaged: dict[Partition, str] = {}
        self.unfinished = False
        # If this is set, `put` leaves a sound object in `waiting` for `upload`, and calls this with its size.
        self.on_waiting: Callable[[int], None] | None = None
        self.waiting: dict[Partition, Path] = {}
        # Registries that `check` has read and found sound. They are small, and read again at once.
        self._copies: dict[str, Path] = {}

    def check(self, deep: bool) -> None:
        listed = {partition for key in self._tags if (partition := partition_of(self.spec, key))}
        doubtful = [
            partition
            for partition in listed | self.entries.keys()
            if deep
            or not (entry := self.entries.get(partition))
            or entry.etag != self._tags.get(partition.key)
        ]
        side_by_side(self.store, lambda each: self._examine(each, self.entries.get(each)), doubtful)

    def exists(self, partition: Partition) -> bool:
        return partition.key in self._tags

    def fetch(self, partition: Partition) -> Path:
        if partition in self.waiting:
            return _second_name(self.waiting[partition], self.scratch)
        entry = self.entries[partition]
        return self._copies.pop(entry.sha256, None) or fetch_verified(
            self.store, partition, entry, self.scratch
        )

    def lineage(self, partition: Partition, archived: Path) -> tuple[str, ...]:
        """The checksums of this version of the object and of those before it, for the next one's footer."""
        return (self.entries[partition].sha256, *parquet.footer(archived, partition.key).supersedes)

    def put(self, partition: Partition, path: Path, source_digest: Digest | None) -> None:
        """Replace the object. Raises ConflictError if another writer has replaced it since we listed it."""
        old = self.entries.get(partition)
        entry = _describe(partition, path, tag="", old=old)
        if old and entry.rows < old.rows:
            raise LakehouseError(f"Refused to shrink {partition.key} from {old.rows} rows to {entry.rows}.")
        if partition in self.waiting:
            # The new version's footer names this one, and must lead back to the manifest's.
            self.upload(partition)
        if self.on_waiting and partition not in self.damaged:
            self.waiting[partition] = _second_name(path, self.scratch)
            self.entries[partition] = replace(entry, source_digest=source_digest)
            self.on_waiting(path.stat().st_size)
        else:
            self._write(partition, path, replace(entry, source_digest=source_digest))

    def upload(self, partition: Partition) -> None:
        self._write(partition, self.waiting[partition], self.entries[partition])
        self.waiting.pop(partition).unlink()

    @property
    def is_changed(self) -> bool:
        return self.unfinished or bool(self._changes())

    def save_manifest(self) -> Manifest:
        assert not self.waiting
        changes = self._changes()
        return write_manifest(self.store, self.spec, self.day, changes) if changes else self._stored

    def commit(self) -> None:
        if not self.is_changed:
            return
        self._begin()
        manifest = self.save_manifest()
        if self.day:
            update_day(self.store, self.spec, self.day, lambda summary: summary.of(manifest))
        elif not self.damaged:
            self._keep_second_copy()

    def _changes(self) -> Manifest:
        return {
            each.key: entry for each, entry in self.entries.items() if entry != self._stored.get(each.key)
        }

    def _write(self, partition: Partition, path: Path, entry: Entry) -> None:
        self._begin()
        if partition in self.damaged:
            self._quarantine(partition)
        tag = self._tags[partition.key] = self.store.write(partition.key, path, self._tags.get(partition.key))
        self.entries[partition] = replace(entry, etag=tag)
        self.damaged.pop(partition, None)

    def _begin(self) -> None:
        if self.day and not self.unfinished:
            update_day(self.store, self.spec, self.day, lambda summary: replace(summary, writing=True))
        self.unfinished = True

    def _examine(self, partition: Partition, entry: Entry | None) -> None:
        path = new_file(self.scratch)
        tag = self.store.fetch(partition.key, path)
        if tag is None:
            self._tags.pop(partition.key, None)
            self.damaged[partition] = "is missing"
            return
        self._tags[partition.key] = tag
        if entry and parquet.sha256(path) == entry.sha256:
            self.entries[partition] = replace(entry, etag=tag)
            if not self.day:
                self._copies[entry.sha256] = path
                return
        elif (footer := parquet.intact_footer(path, partition.key)) and (
            entry is None or (entry.sha256 in footer.supersedes and footer.rows >= entry.rows)
        ):
            # The object is newer than its manifest: its writer was killed, or is still at work elsewhere.
            if entry and entry.sha256 in footer.erased_from:
                self.entries[partition] = replace(entry, sha256=parquet.sha256(path), etag=tag)
            else:
                self.entries[partition] = _describe(partition, path, tag, entry)
        else:
            self.damaged[partition] = "differs from its manifest" if entry else "is unreadable"
        path.unlink()

    def keep_apart(self, partition: Partition, path: Path, source_digest: Digest) -> None:
        """Save a second history of the object's hours where no build reads it."""
        self._keep_copy(APART, partition, path)
        self.entries[partition] = replace(self.entries[partition], apart_digest=source_digest)

    def _quarantine(self, partition: Partition) -> None:
        """Copy a damaged object to the quarantine folder before it is overwritten."""
        path = new_file(self.scratch)
        if self.store.fetch(partition.key, path):
            self._keep_copy("control/quarantine", partition, path)

    def _keep_copy(self, folder: str, partition: Partition, path: Path) -> None:
        key = f"{folder}/{partition.key}.{parquet.sha256(path)[:16]}"
        if self.store.read(key) is None:
            self.store.write(key, path, None)

    def second_copy(self) -> Path | None:
        """A registry's second copy, if it is up to date. The source cannot repair a registry's history."""
        partition, path = Partition(self.spec, None), new_file(self.scratch)
        found = partition in self.entries and self.store.fetch(self._second_copy_key, path)
        return path if found and parquet.sha256(path) == self.entries[partition].sha256 else None

    def _keep_second_copy(self) -> None:
        partition = Partition(self.spec, None)
        if partition in self.entries and not self.second_copy():
            tag = self.store.tags("control/spare").get(self._second_copy_key)
            self.store.write(self._second_copy_key, self.fetch(partition), tag)

    @property
    def _second_copy_key(self) -> str:
        return f"control/spare/{self.spec.name}.copy"


def _second_name(path: Path, folder: Path) -> Path:
    """The same file, whatever becomes of its first name."""
    other = new_file(folder)
    try:
        os.link(path, other)
    except OSError:
        shutil.copyfile(path, other)
    return other


def _describe(partition: Partition, path: Path, tag: str, old: Entry | None) -> Entry:
    rows, checksum = parquet.footer(path, partition.key).rows, parquet.sha256(path)
    content = old.content_hash if old and old.rows == rows else checksum
    if partition.aside:
        # An aside object's rows all count as stranded until they are compared with the main object.
        return Entry(rows, checksum, tag, content, stranded=rows)
    return Entry(rows, checksum, tag, content, *parquet.id_range(path), vanished=old.vanished if old else 0)
