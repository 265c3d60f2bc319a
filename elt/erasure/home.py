"""Erases from the files in the home, other than the warehouse and the catalog."""

import os
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from elt.erasure import other_files
from elt.erasure.places import Hit, search_file
from elt.erasure.record import home_store
from elt.erasure.texts import Finder
from elt.erasure.values import Found, in_tables
from elt.storage.directory import DRAFT
from elt.storage.locks import remove_abandoned

# Made again when needed. They are removed whether or not the search finds the text in them, since a
# half-written or packed file can hide it.
_LEFTOVERS = (
    "report.html",
    "dbt/logs",
    "dbt/piece",
    "dbt/target/compiled",
    "dbt/target/run",
    "dbt/target/run_results.json",
    "warehouse.duckdb.tmp",
    DRAFT,
)
# Removed if they hold the text.
_CACHES = ("scratch/*", "dbt/target/*", "lineage.html", "manifest-*.json", f"*/{DRAFT}")
_EDITED = ("unfiled-runs/*", "control/*", "deadman.state")
# Copies of the dbt project and of the user's own models, which hold no data.
_NOT_DATA = ("dbt/project", "locks")


@dataclass(frozen=True)
class HomeFiles:
    home: Path
    # Files and folders that are another place's.
    others: Collection[Path]
    # No run is under way, so even the newest scratch folder that is not locked is a killed run's.
    is_alone: bool
    name: str = "home"

    def search(self, finder: Finder) -> Iterator[Hit]:
        for path in self._files():
            key = str(path.relative_to(self.home))
            try:
                found = search_file(path, key, finder, in_tables)
            except FileNotFoundError:
                continue
            if found:
                is_removed = _matches(key, _CACHES) or any(map(Path(key).is_relative_to, _LEFTOVERS))
                found = Found(found.rows, found.columns + found.kept) if is_removed else found
                yield Hit(key, key.partition("/")[0], found, not is_removed and not _matches(key, _EDITED))

    def erase(self, finder: Finder, only: Collection[str] | None = None) -> None:
        if (self.home / "scratch").is_dir():
            remove_abandoned(self.home / "scratch", older_than=0 if self.is_alone else 60)
        for path in (self.home / name for name in _LEFTOVERS):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        store = home_store(self.home)
        for key in [hit.key for hit in self.search(finder) if hit.is_erasable]:
            if _matches(key, _CACHES):
                # A scratch folder that is still there is in use.
                if len(Path(key).parts) <= 2 or not key.startswith("scratch/"):
                    (self.home / key).unlink(missing_ok=True)
            elif stored := store.read(key):
                store.write(key, other_files.without_text(stored[0], finder, key)[1], stored[1])

    def _files(self) -> Iterator[Path]:
        skipped = {path.resolve() for path in (*self.others, *(self.home / name for name in _NOT_DATA))}
        # The scratch folder may be a link to a larger disk.
        linked = [scratch] if (scratch := self.home / "scratch").is_symlink() else []
        for folder, folders, names in (each for root in (self.home, *linked) for each in os.walk(root)):
            folders[:] = sorted(name for name in folders if Path(folder, name).resolve() not in skipped)
            for path in (Path(folder, name) for name in sorted(names)):
                if path.is_file() and path.resolve() not in skipped:
                    yield path


def _matches(key: str, patterns: Collection[str]) -> bool:
    """A pattern without a folder matches only at the top of the home."""
    return any(fnmatchcase(key, pattern) and ("/" in pattern) == ("/" in key) for pattern in patterns)
