"""Erases from the files of a storage or a backup, and keeps their manifests true."""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from elt.archive import odd_rows, parquet
from elt.archive.layout import Partition, partition_of
from elt.archive.manifest import Entry, read_manifest, write_manifest
from elt.archive.objects import Archive, new_file
from elt.erasure.parquet_files import Observer, is_whole
from elt.erasure.places import Hit, rewrite_file, search_file
from elt.erasure.texts import Finder
from elt.erasure.values import Rule, in_archive, in_tables
from elt.errors import LakehouseError
from elt.specs import BY_NAME
from elt.storage.directory import DRAFT
from elt.storage.records import redo_on_conflict
from elt.storage.store import ErasableStore, Store
from elt.storage.views import FolderStore
from elt.transform import derived

# The folders that we write, each with the rule for its parquet files. A file elsewhere is only searched.
FOLDERS: dict[str, Rule] = {
    "raw": in_archive,
    "control": in_archive,
    "replaced": in_archive,
    derived.FOLDER: in_tables,
}

# An object, in the archive or in that of another source, or a copy of it in quarantine or kept apart.
_OBJECT = re.compile(
    r"(?:(?P<archive>control/apart/[0-9a-f]+)/)?(?:(?:control/\w+|replaced)/)*"
    r"(?P<key>raw/(?P<table>\w+)/.+\.parquet)(?P<copy>\.[0-9a-f]{16})?"
)
_CHECKSUM_IN_NAME = re.compile(
    rf"(.+\.|(?:.+/)?{odd_rows.FOLDER}/.+_(?=\w+\.parquet$))([0-9a-f]{{16}})(\.parquet)?"
)
_GROUP = re.compile(rf"{odd_rows.FOLDER}|(raw|control)/[^/]+|[^/]+")


@dataclass(frozen=True)
class StoreFiles:
    name: str
    store: ErasableStore
    # Lends its scratch folder and its locks.
    archive: Archive
    # False for the keys that are another place's, or that are not wanted.
    covers: Callable[[str], bool] = lambda key: True
    observe: Observer | None = None
    progress: Callable[[int, int], None] = lambda done, total: None

    def search(self, finder: Finder) -> Iterator[Hit]:
        with self.archive.scratch() as scratch:
            for key in self._keys(None):
                rule, path = FOLDERS.get(key.partition("/")[0]), scratch / "file"
                if self.store.fetch(key, path) and (
                    found := search_file(path, key, finder, rule or in_tables, self.observe)
                ):
                    group = _GROUP.match(key)
                    yield Hit(key, group[0] if group else key, found, is_foreign=rule is None)

    def erase(self, finder: Finder, only: Collection[str] | None = None) -> None:
        for key in self._keys(only) if finder else ():
            if rule := FOLDERS.get(key.partition("/")[0]):
                self._erase(key, finder, rule)

    def _keys(self, only: Collection[str] | None) -> Iterator[str]:
        """An object comes before its copies. Drafts are always taken: half a file may hide the text."""
        keys = [
            key
            for key in self.store.all_keys()
            if self.covers(key) and (only is None or key in only or Path(key).name == DRAFT)
        ]
        for done, key in enumerate(sorted(keys, key=lambda key: not key.startswith("raw/")), start=1):
            yield key
            self.progress(done, len(keys))

    @redo_on_conflict
    def _erase(self, key: str, finder: Finder, rule: Rule) -> None:
        if Path(key).name == DRAFT:
            self.store.remove(key)
            return
        listing = _Listing.of(self.store, key)
        with self._lock(listing), self.archive.scratch() as scratch:
            old, new = new_file(scratch), new_file(scratch)
            if (tag := self.store.fetch(key, old)) is None:
                return
            if not search_file(old, key, finder, rule).columns:
                if listing and not listing.is_copy:
                    listing.follow(old, tag)  # An erasure may have been killed before the manifest.
                return
            if key.startswith(f"{derived.FOLDER}/"):
                # Whoever needs it builds it again, from the archive as it is now.
                self.store.remove(key)
                return
            if listing and listing.vouches_for(old) and not is_whole(old):
                raise LakehouseError(f"{key} is as its manifest says, but could not be read. Run again.")
            named = _CHECKSUM_IN_NAME.fullmatch(key)
            # Without a new footer, a file gets the same name in the storage and in the backup.
            rewrite_file(old, new, key, finder, rule, keeps_footer=bool(named))
            if named and parquet.sha256(old).startswith(named[2]):
                new_key = f"{named[1]}{parquet.sha256(new)[:16]}{named[3] or ''}"
                put_verified(self.store, new_key, new, self.store.fetch(new_key, new_file(scratch)))
                if listing:
                    # If the object itself is lost, a restore looks for this copy by the manifest's checksum.
                    listing.follow(new, "", replaced=parquet.sha256(old))
                self.store.remove(key)
            else:
                tag = put_verified(self.store, key, new, tag)
                if listing and not listing.is_copy:
                    listing.follow(new, tag)

    def _lock(self, listing: "_Listing | None") -> AbstractContextManager[None]:
        return self.archive.lock(listing.partition.spec) if listing else nullcontext()


@dataclass(frozen=True)
class _Listing:
    """Where a manifest may list a file."""

    store: Store
    partition: Partition
    is_copy: bool

    @staticmethod
    def of(store: Store, key: str) -> "_Listing | None":
        found = _OBJECT.fullmatch(key)
        with suppress(ValueError):
            if found and (spec := BY_NAME.get(found["table"])) and (part := partition_of(spec, found["key"])):
                archive = FolderStore(store, found["archive"]) if found["archive"] else store
                return _Listing(archive, part, bool(found["copy"]))
        return None

    @property
    def _entry(self) -> Entry | None:
        return read_manifest(self.store, self.partition.spec, self.partition.day).get(self.partition.key)

    def vouches_for(self, path: Path) -> bool:
        return (entry := self._entry) is not None and entry.sha256 == parquet.sha256(path)

    def follow(self, path: Path, tag: str, replaced: str = "") -> None:
        """Give the entry this file's checksum, if it is the entry's object with a text erased.

        The content hash stays, so the index, the gate's results and acceptances all still hold.
        """
        spec, day, key = self.partition.spec, self.partition.day, self.partition.key
        entry = self._entry
        if entry is None or entry.sha256 == parquet.sha256(path):
            return
        footer = parquet.intact_footer(path, key)
        if footer and entry.sha256 in (replaced, *footer.erased_from):
            write_manifest(
                self.store, spec, day, {key: replace(entry, sha256=parquet.sha256(path), etag=tag)}
            )


def put_verified(store: Store, key: str, path: Path, replacing: str | None) -> str:
    tag, copy = store.write(key, path, replacing), new_file(path.parent)
    if store.fetch(key, copy) == tag and parquet.sha256(copy) != parquet.sha256(path):
        raise LakehouseError(f"{key} did not read back as it was written. Check that disk.")
    return tag


def erasable(store: Store) -> ErasableStore:
    if not isinstance(store, ErasableStore):
        raise LakehouseError(f"A text cannot be erased from a store of the type {type(store).__name__}.")
    return store
