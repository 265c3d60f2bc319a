"""Manifests: the row count and checksum of each object of one table and day. Written after the objects."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Annotated, NamedTuple

from elt.specs import TableSpec
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store


class Digest(NamedTuple):
    """A set of source rows in two numbers: how many, and the sum of PostgreSQL's hash of each."""

    rows: int = 0
    hash: int = 0


@dataclass(frozen=True)
class Entry:
    """What the manifest says about one object."""

    rows: Annotated[int, stored_as("rows")]
    # The checksum of the object's bytes.
    sha256: Annotated[str, stored_as("sha256")]
    # The store's version of the object. While it is the same, the object need not be downloaded and checked.
    etag: Annotated[str, stored_as("tag")]
    # Identifies the object's rows: its checksum when rows were last added. A repair does not change it.
    content_hash: Annotated[str, stored_as("content")]
    min_id: Annotated[int | None, stored_as("min_id")] = None
    max_id: Annotated[int | None, stored_as("max_id")] = None
    # The digest of the source's rows when they were last read. All of those rows are archived.
    source_digest: Annotated[Digest | None, stored_as("seen")] = None
    # Archived rows that left the source, for another reason than retention or a deleted instance.
    vanished: Annotated[int, stored_as("vanished")] = 0
    # Of an aside object: its rows that the main object lacks.
    stranded: Annotated[int, stored_as("stranded")] = 0
    # The digest of source rows that were a second history of these hours, and so were kept apart.
    apart_digest: Annotated[Digest | None, stored_as("apart", only_if_set=True)] = None
    # How many of the rows in `source_digest` are odd rows, which are kept outside this object.
    odd_rows: Annotated[int, stored_as("odd", only_if_set=True)] = 0

    def accounts_for(self, digest: Digest) -> bool:
        """Whether the source rows with this digest are all saved, in the object or apart from it."""
        return digest in (self.source_digest, self.apart_digest)


class _ManifestRecord(Schema):
    is_rebuildable = True

    objects: Annotated[dict[str, Entry], stored_as("objects")] = {}


# By the object's key.
Manifest = Mapping[str, Entry]


def read_manifest(store: Store, spec: TableSpec, day: date | None) -> dict[str, Entry]:
    record = records.load(store, manifest_key(spec, day), _ManifestRecord)
    return record.objects if record else {}


def write_manifest(store: Store, spec: TableSpec, day: date | None, changes: Manifest) -> dict[str, Entry]:
    """Merge into the stored manifest. An entry is never dropped, and its row count is never lowered."""

    def merge(record: _ManifestRecord) -> None:
        for key, entry in changes.items():
            if key not in record.objects or entry.rows >= record.objects[key].rows:
                record.objects[key] = entry

    return records.update(store, manifest_key(spec, day), _ManifestRecord, merge).objects


def manifest_key(spec: TableSpec, day: date | None) -> str:
    return f"control/manifests/{spec.name}/{day or 'all'}.json"


def short_hash(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()[:16]
