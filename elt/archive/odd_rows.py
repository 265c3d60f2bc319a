"""Odd rows: source rows that fit no object of the archive. They are kept as text, where no build reads them.

Each file is written once. Its name has its day, its row count and its checksum, so it needs no manifest.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path

import pyarrow as pa

from elt.archive import parquet
from elt.archive.objects import new_file
from elt.specs import Column, Kind, TableSpec, Type
from elt.storage.store import Store

FOLDER = "raw/odd_rows"
_NO_DAY = "undated"
_KEY = re.compile(rf"{FOLDER}/(\w+)/({_NO_DAY}|\d{{4}}-\d\d-\d\d)_(\d+)_([0-9a-f]{{16}})\.parquet")


@dataclass(frozen=True)
class OddRow:
    # None if the row has no usable day or instance, or is a registry's.
    day: date | None
    # In the order of the spec's columns, of which the id is the first.
    values: tuple[str | None, ...]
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
        # By day: each row's id, under the hash of its values.
        self._known: dict[date | None, dict[bytes, str | None]] = {}
        # The id and the problem of each row that `keep` has added.
        self.added: list[tuple[str | None, str]] = []

    @property
    def days(self) -> set[date]:
        return {file.day for file in self._files if file.day}

    def ids(self, day: date | None) -> set[int]:
        return {int(id_) for id_ in self._of(day).values() if id_ and re.fullmatch(r"-?\d{1,18}", id_)}

    def has(self, row: OddRow) -> bool:
        return _hash(row.values) in self._of(row.day)

    def keep(self, rows: Sequence[OddRow]) -> None:
        """Store those that are not stored yet."""
        for day in {row.day for row in rows}:
            new = {_hash(row.values): row for row in rows if row.day == day and not self.has(row)}
            if new:
                self._write(day, [new[key] for key in sorted(new)])
                self._known[day] |= {key: row.values[0] for key, row in new.items()}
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

    def _of(self, day: date | None) -> dict[bytes, str | None]:
        if day not in self._known:
            self._known[day] = {_hash(values): values[0] for values in self._stored_values(day)}
        return self._known[day]

    def _stored_values(self, day: date | None) -> Iterator[tuple[str | None, ...]]:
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


def _hash(values: tuple[str | None, ...]) -> bytes:
    return sha256(repr(values).encode()).digest()
