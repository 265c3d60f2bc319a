"""The storage or the backup, as one side of a copy: what it lists, what it can vouch for, and safe writes."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from elt.archive import parquet
from elt.archive.layout import APART, Partition, partition_of
from elt.archive.manifest import Entry, manifest_key, read_manifest, write_manifest
from elt.archive.objects import new_file
from elt.erasure.record import APPLIED_KEY
from elt.errors import LakehouseError
from elt.specs import BY_NAME, TableSpec
from elt.storage import records
from elt.storage.overlap import side_by_side
from elt.storage.records import DamagedRecordError, Record
from elt.storage.store import Store

# Where each side keeps a file that had to be overwritten, or that could not be put in its place.
STORAGE_QUARANTINE = "control/quarantine"
BACKUP_QUARANTINE = "replaced"
# Not backed up: the doctor's scratch object, the owner of the files in lake/, and a store's own note of
# the erasures that it has been cleared of.
_IGNORED = ("control/doctor.probe", "control/lake.json", APPLIED_KEY)
_KEY_OF_A_DAY = re.compile(
    r"raw/(\w+)/(?:dt=([\d-]+)/.+|[^/]+)|control/manifests/(\w+)/(?:all|([\d-]+))\.json|control/spare/(\w+)\.copy"
)


class TableDay(NamedTuple):
    """What one manifest covers. A registry has no day."""

    spec: TableSpec
    day: date | None

    @property
    def manifest_key(self) -> str:
        return manifest_key(self.spec, self.day)

    @property
    def second_copy_key(self) -> str:
        return f"control/spare/{self.spec.name}.copy"


def table_day_of(key: str) -> TableDay | None:
    """None for a key that no manifest accounts for."""
    if found := _KEY_OF_A_DAY.fullmatch(key):
        name, *day = filter(None, found.groups())
        if (spec := BY_NAME.get(name)) and (spec.dated or not day):
            with suppress(ValueError):
                return TableDay(spec, date.fromisoformat(day[0]) if day else None)
    return None


@dataclass
class Version:
    """A sound version of an object. Its bytes are downloaded when first needed."""

    side: "Side"
    key: str
    entry: Entry
    # False if the key holds something else, and these bytes came from a second copy or from quarantine.
    in_place: bool = True
    # False if the manifest does not describe it yet.
    in_manifest: bool = True
    path: Path | None = None

    def file(self, scratch: Path) -> Path:
        if self.path is None:
            path = self.side.fetch(self.key, scratch)
            if path is None or not _matches(path, self.key, self.entry):
                raise ChangedError(self)
            self.path = path
        return self.path


class ChangedError(Exception):
    """An object is not what its tag promised: it has decayed, or a run has just replaced it."""

    def __init__(self, version: Version) -> None:
        self.side = version.side


class Side:
    def __init__(self, store: Store, name: str, quarantine: str) -> None:
        self.store, self.name, self._quarantine = store, name, quarantine
        self.tags = store.tags("control") | store.tags("raw")
        for key in _IGNORED:
            self.tags.pop(key, None)
        self.days: dict[TableDay, set[str]] = {}
        # Control records, and objects that belong to no table and day.
        self.others: set[str] = set()
        for key in self.tags:
            self._file_under_its_day(key)

    def record(self, key: str) -> Record | None:
        """None if it is missing or damaged."""
        with suppress(DamagedRecordError):
            return records.read_record(self.store, key)
        return None

    def check_formats(self, keys: Iterable[str]) -> None:
        """Raise FormatError if any of these records is newer than this release."""
        side_by_side(
            self.store, self.record, [key for key in keys if key.endswith(".json") and key in self.tags]
        )

    def manifest(self, table_day: TableDay) -> dict[str, Entry] | None:
        """Empty if there is none, and None if it is damaged."""
        key = table_day.manifest_key
        with suppress(DamagedRecordError):
            entries = read_manifest(self.store, *table_day)
            if entries or key not in self.tags or self.record(key) == {"objects": {}}:
                return entries
        return None

    def write_manifest(self, table_day: TableDay, changes: dict[str, Entry]) -> None:
        key = table_day.manifest_key
        if self.manifest(table_day) is None and (stored := self.store.read(key)):
            self.quarantine(key, stored[0])
            records.write_record(self.store, key, {})
        write_manifest(self.store, *table_day, changes)
        self.refresh(key)

    def refresh(self, key: str) -> None:
        """Note the tag of a record that was written without `put`."""
        stored = self.store.read(key)
        self._note(key, stored[1] if stored else None)

    def fetch(self, key: str, scratch: Path) -> Path | None:
        path = new_file(scratch)
        tag = self.store.fetch(key, path)
        self._note(key, tag)
        return path if tag else None

    def version(
        self, table_day: TableDay | None, key: str, entry: Entry | None, scratch: Path, deep: bool
    ) -> Version | None:
        """The object that `entry` describes, or a later one. Unless `deep`, an unchanged tag is trusted."""
        if entry and not deep and self.tags.get(key) == entry.etag:
            return Version(self, key, entry)
        path = self.fetch(key, scratch) if entry or key in self.tags else None
        if path and entry and _matches(path, key, entry):
            return Version(self, key, replace(entry, etag=self.tags[key]), path=path)
        footer = parquet.intact_footer(path, key) if path else None
        if path and entry and footer and entry.sha256 in footer.erased_from:
            erased = replace(entry, sha256=parquet.sha256(path), etag=self.tags[key])
            return Version(self, key, erased, path=path)
        # Its writer died before the manifest, or has not got there yet.
        ahead = footer and (not entry or (entry.sha256 in footer.supersedes and footer.rows >= entry.rows))
        if path and ahead:
            partition = partition_of(table_day.spec, key) if table_day else None
            described = replace(describe(partition, path, key), etag=self.tags[key])
            return Version(self, key, described, in_manifest=False, path=path)
        if entry is None:
            return None
        elsewhere = [_quarantine_key(self._quarantine, key, entry.sha256)]
        if table_day and not table_day.spec.dated:
            elsewhere.append(table_day.second_copy_key)
        for other in elsewhere:
            copy = new_file(scratch)
            if self.store.fetch(other, copy) and _matches(copy, key, entry):
                return Version(self, key, entry, in_place=False, path=copy)
        return None

    def put(self, key: str, content: bytes | Path, replacing: str | None) -> str:
        """Write the object, read it back, and return its tag."""
        tag = self.store.write(key, content, replacing)
        if isinstance(content, bytes):
            stored = self.store.read(key)
            same = stored is not None and (stored[0] == content or stored[1] != tag)
        else:
            copy = new_file(content.parent)
            same = bool(self.store.fetch(key, copy)) and parquet.sha256(copy) == parquet.sha256(content)
            copy.unlink(missing_ok=True)
        if not same:
            raise LakehouseError(f"{key} did not read back from {self.name} as written. Check that disk.")
        self._note(key, tag)
        return tag

    def quarantine(self, key: str, content: bytes | Path, folder: str = "") -> str:
        """Keep these bytes of `key` out of the way, and return where."""
        kept = _quarantine_key(folder or self._quarantine, key, _checksum(content))
        if kept not in self.tags and self.store.read(kept) is None:
            self.put(kept, content, None)
        return kept

    def keeps_apart(self, key: str, entry: Entry) -> bool:
        return _quarantine_key(APART, key, entry.sha256) in self.tags

    def _note(self, key: str, tag: str | None) -> None:
        if tag is None:
            self.tags.pop(key, None)
        elif key.startswith(("raw/", "control/")):
            self.tags[key] = tag
            self._file_under_its_day(key)

    def _file_under_its_day(self, key: str) -> None:
        table_day = table_day_of(key)
        (self.days.setdefault(table_day, set()) if table_day else self.others).add(key)


def describe(partition: Partition | None, path: Path, key: str) -> Entry:
    rows, sha256 = parquet.footer(path, key).rows, parquet.sha256(path)
    if partition is None or not rows:
        return Entry(rows, sha256, "", sha256)
    if partition.aside:
        # The next offload of the day counts again which of them the main object lacks.
        return Entry(rows, sha256, "", sha256, stranded=rows)
    return Entry(rows, sha256, "", sha256, *parquet.id_range(path))


def _checksum(content: bytes | Path) -> str:
    return hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else parquet.sha256(content)


def _matches(path: Path, key: str, entry: Entry) -> bool:
    return parquet.sha256(path) == entry.sha256 and parquet.footer(path, key).rows == entry.rows


def _quarantine_key(folder: str, key: str, sha256: str) -> str:
    return f"{folder}/{key}.{sha256[:16]}"
