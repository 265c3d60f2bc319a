"""Manifests: the rows and checksum of each object of one table and day. Written after the objects."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from elt.records import Record, read_record, update_record
from elt.specs import TableSpec
from elt.store import Store


class Digest(NamedTuple):
    """A set of source rows in two numbers: how many, and the sum of PostgreSQL's hash of each."""

    rows: int = 0
    hash: int = 0


@dataclass(frozen=True)
class Entry:
    rows: int
    sha256: str
    tag: str  # the store's version of the object, which tells cheaply that it is untouched
    content: str  # the checksum when rows were last added; a repair keeps it
    min_id: int | None = None
    max_id: int | None = None
    seen: Digest | None = None  # the source's rows when they were last read, all of them archived
    vanished: int = 0  # archived rows that left the source without an explanation
    stranded: int = 0  # of an aside object: rows that the main object lacks


Manifest = Mapping[str, Entry]


def read_manifest(store: Store, spec: TableSpec, day: date | None) -> dict[str, Entry]:
    return _entries(read_record(store, _key(spec, day)) or {})


def write_manifest(store: Store, spec: TableSpec, day: date | None, changes: Manifest) -> dict[str, Entry]:
    """Merge into the stored manifest. An entry is never dropped, and never lowered."""

    def merge(record: Record) -> Record:
        entries = _entries(record)
        entries |= {
            key: entry
            for key, entry in changes.items()
            if key not in entries or entry.rows >= entries[key].rows
        }
        return {"objects": {key: vars(entry) for key, entry in entries.items()}}

    return _entries(update_record(store, _key(spec, day), merge))


def fingerprint(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:16]


def _key(spec: TableSpec, day: date | None) -> str:
    return f"control/manifests/{spec.name}/{day or 'all'}.json"


def _entries(record: Record) -> dict[str, Entry]:
    return {
        key: Entry(**fields | {"seen": fields["seen"] and Digest(*fields["seen"])})
        for key, fields in record.get("objects", {}).items()
    }
