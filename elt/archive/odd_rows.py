"""Odd rows: source rows that fit no object of the archive. They are kept as text, where no build reads them.

Each file is written once. Its name has its day, its row count and its checksum, so it needs no manifest.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path

import pyarrow as pa

from elt.archive import parquet
from elt.archive.objects import new_file
from elt.archive.rewriting import same_text
from elt.specs import Column, Kind, TableSpec, Type
from elt.storage.store import Store

FOLDER = "raw/odd_rows"
_NO_DAY = "undated"
_KEY = re.compile(rf"{FOLDER}/(\w+)/({_NO_DAY}|\d{{4}}-\d\d-\d\d)_(\d+)_([0-9a-f]{{16}})\.parquet")

Values = tuple[str | None, ...]


@dataclass(frozen=True)
class OddRow:
    # None if the row has no usable day or instance, or is a registry's.
    day: date | None
    # In the order of the spec's columns, of which the id is the first.
    values: Values
    problem: str


@dataclass(frozen=True)
class OddFile:
    key: str
    table: str
    day: date | None
    rows: int
    checksum: str


def list_files(store: Store) -> list[OddFile]:
    return [file for key in sorted(store.tags(FOLDER)) if (file := _file(key))]


def fetch_intact(store: Store, file: OddFile, folder: Path) -> Path | None:
    """A copy of the file, or None if it is damaged."""
    path = new_file(folder)
    return path if store.fetch(file.key, path) and parquet.sha256(path).startswith(file.checksum) else None


class OddRows:
    """One table's odd rows. A day's files are read only if that day is asked for."""

    def __init__(self, store: Store, spec: TableSpec, files: Iterable[OddFile], scratch: Path) -> None:
        self._store, self._scratch = store, scratch
        columns = tuple(Column(name, Type.TEXT) for name in (*spec.names, "problem"))
        self._spec = TableSpec(spec.name, Kind.APPEND_ONLY, columns)
        self._files = [file for file in files if file.table == spec.name]
        self._free = {spec.names.index(name): name for name in spec.free_texts}
        # By day, then by a row's values other than its free texts: the free texts that are stored with them.
        self._known: dict[date | None, dict[Values, list[Values]]] = {}
        # The id and the problem of each row that `keep` has added.
        self.added: list[tuple[str | None, str]] = []

    @property
    def days(self) -> set[date]:
        return {file.day for file in self._files if file.day}

    def ids(self, day: date | None) -> set[int]:
        return {int(id_) for id_, *_ in self._of(day) if id_ and re.fullmatch(r"-?\d{1,18}", id_)}

    def has(self, row: OddRow) -> bool:
        """Whether the row is stored, even with a text masked or erased."""
        others, texts = self._split(row.values)
        stored = self._of(row.day).get(others, ())
        return any(all(map(same_text, self._free.values(), texts, each)) for each in stored)

    def keep(self, rows: Sequence[OddRow]) -> None:
        """Store those that are not stored yet."""
        for day in {row.day for row in rows}:
            new = {_hash(row.values): row for row in rows if row.day == day and not self.has(row)}
            if new:
                self._write(day, [new[key] for key in sorted(new)])
                self._note(self._of(day), (row.values for row in new.values()))
                self.added += [(row.values[0], row.problem) for row in new.values()]

    def _write(self, day: date | None, rows: Sequence[OddRow]) -> None:
        columns = zip(*((*row.values, row.problem) for row in rows), strict=True)
        table = pa.table([pa.array(values, pa.string()) for values in columns], self._spec.names)
        path = new_file(self._scratch)
        parquet.write(self._spec, [parquet.with_first_revision(table)], path)
        key = f"{FOLDER}/{self._spec.name}/{day or _NO_DAY}_{len(rows)}_{parquet.sha256(path)[:16]}.parquet"
        # A file of this name is a damaged copy of these rows, or another run has just written them.
        self._store.write(key, path, self._store.tags(key.rpartition("/")[0]).get(key))
        path.unlink()

    def _of(self, day: date | None) -> dict[Values, list[Values]]:
        if day not in self._known:
            known: dict[Values, list[Values]] = {}
            self._note(known, self._stored_values(day))
            self._known[day] = known
        return self._known[day]

    def _note(self, known: dict[Values, list[Values]], rows: Iterable[Values]) -> None:
        for others, texts in map(self._split, rows):
            known.setdefault(others, []).append(texts)

    def _split(self, values: Values) -> tuple[Values, Values]:
        """The values other than the free texts, and those texts."""
        others = tuple(value for place, value in enumerate(values) if place not in self._free)
        # Many rows share a text, which is then held once.
        return others, tuple((text := values[place]) and sys.intern(text) for place in self._free)

    def _stored_values(self, day: date | None) -> Iterator[Values]:
        for file in self._files:
            if file.day == day and (path := fetch_intact(self._store, file, self._scratch)):
                for table in parquet.read(path, self._spec.names[:-1]):
                    yield from zip(*table.to_pydict().values(), strict=True)
                path.unlink()


def _file(key: str) -> OddFile | None:
    found = _KEY.fullmatch(key)
    if found is None:
        return None
    table, day, rows, checksum = found.groups()
    return OddFile(key, table, None if day == _NO_DAY else date.fromisoformat(day), int(rows), checksum)


def _hash(values: Values) -> bytes:
    return sha256(repr(values).encode()).digest()
