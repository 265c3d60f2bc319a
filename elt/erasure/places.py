"""What every place that can hold a text offers: a search, and an erasure that is safe to kill and repeat."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from elt.erasure import other_files, parquet_files
from elt.erasure.parquet_files import Observer
from elt.erasure.texts import Finder
from elt.erasure.values import Found, Rule


@dataclass(frozen=True)
class Hit:
    # A file, or a table of a database.
    key: str
    # What it is counted under, such as a source table's folder.
    group: str
    found: Found
    # We did not write it, so we do not change it.
    is_foreign: bool = False

    @property
    def is_erasable(self) -> bool:
        return bool(self.found.columns) and not self.is_foreign


class Place(Protocol):
    @property
    def name(self) -> str: ...

    def search(self, finder: Finder) -> Iterator[Hit]:
        """It changes nothing."""

    def erase(self, finder: Finder, only: Collection[str] | None = None) -> None:
        """`only` has the keys of a search that has just been made, so that the others need not be read."""


def search_file(path: Path, key: str, finder: Finder, rule: Rule, observe: Observer | None = None) -> Found:
    """Any file, by what its bytes turn out to be."""
    found = parquet_files.search(path, finder, rule, observe)
    if found is None:
        found = other_files.without_text(content := path.read_bytes(), finder, key)[0]
        if key.endswith(".html") and other_files.is_packed_in(content, finder):
            found.columns[other_files.BYTES] = 1
    return found


def rewrite_file(
    path: Path, new: Path, key: str, finder: Finder, rule: Rule, keeps_footer: bool = False
) -> None:
    if parquet_files.is_whole(path):
        parquet_files.rewrite(path, new, finder, rule, key, keeps_footer)
    else:
        new.write_bytes(other_files.without_text(path.read_bytes(), finder, key)[1])
