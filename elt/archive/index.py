"""A table's index: every day's manifest summed up in one record, so that a run need not open them all.

It is a cache. `Archive.index` compares it with the manifests before it is believed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Annotated

from pydantic import Field

from elt.archive.layout import ASIDE
from elt.archive.manifest import Digest, Manifest, short_hash
from elt.specs import TableSpec
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store


@dataclass(frozen=True)
class DaySummary:
    """One table and day. The first four fields sum up its manifest, and the rest are the offload's notes."""

    rows: Annotated[int, stored_as("rows")] = 0
    stranded: Annotated[int, stored_as("stranded")] = 0
    # Empty if the day has no rows.
    content_hash: Annotated[str, stored_as("content")] = ""
    source_digest: Annotated[Digest | None, stored_as("seen")] = None
    # Set before the day's first object is written and cleared after its manifest, so a crash shows.
    writing: Annotated[bool, stored_as("writing")] = False
    # An offload has read the whole day at least once.
    read: Annotated[bool, stored_as("read")] = False
    # The last offload found an object that it could not repair.
    damaged: Annotated[bool, stored_as("damaged")] = False
    # Read from the source after its look-back ended: a plain run need not read it again.
    settled: Annotated[bool, stored_as("settled")] = False
    # The source had purged the rows before this moment when we first looked.
    purged_before: Annotated[datetime | None, stored_as("purged_before")] = None
    # The store's version of the manifest when this summary was last compared with it. It is stored
    # beside the days, where older releases ignore it.
    manifest_etag: Annotated[str, Field(exclude=True)] = ""

    def of(self, manifest: Manifest) -> "DaySummary":
        """This summary, brought up to date with the day's manifest."""
        main = {key: entry for key, entry in sorted(manifest.items()) if not key.endswith(ASIDE)}
        stranded = sum(entry.stranded for entry in manifest.values())
        contents = [entry.content_hash for entry in main.values()] + ([stranded] if stranded else [])
        digests = [entry.source_digest for entry in main.values() if entry.source_digest]
        total = Digest(sum(digest.rows for digest in digests), sum(digest.hash for digest in digests))
        return replace(
            self,
            rows=sum(entry.rows for entry in main.values()),
            stranded=stranded,
            content_hash=short_hash(contents) if contents else "",
            source_digest=total if len(digests) == len(main) else None,
            writing=False,
        )


@dataclass
class TableIndex:
    days: dict[date, DaySummary] = field(default_factory=dict)
    # Each instance's oldest row ever seen in the source.
    first_seen: dict[int, datetime] = field(default_factory=dict)
    # Declared columns that the source has had at some time.
    columns: frozenset[str] = frozenset()

    def day(self, day: date) -> DaySummary:
        return self.days.get(day, DaySummary())

    def has_read(self, day: date) -> bool:
        """Whether an offload has read the day, or has read a later one and so knows that this has no rows."""
        if day in self.days:
            return self.days[day].read
        return any(summary.read for other, summary in self.days.items() if other > day)

    def note_first_rows(self, first_rows: Mapping[int, datetime]) -> None:
        for instance, moment in first_rows.items():
            self.first_seen[instance] = min(moment, self.first_seen.get(instance, moment))


class _IndexRecord(Schema):
    omits_defaults = is_rebuildable = True

    days: Annotated[dict[date, DaySummary], stored_as("days")] = {}
    first_seen: Annotated[dict[int, datetime], stored_as("first_seen")] = {}
    columns: Annotated[list[str], stored_as("columns")] = []
    manifest_etags: Annotated[dict[date, str], stored_as("manifest_tags")] = {}

    def to_index(self) -> TableIndex:
        # Release 0.1.0 gave a row of the year 1 a day of its own, which no build can take.
        self.days.pop(date.min, None)
        days = {
            day: replace(each, manifest_etag=self.manifest_etags.get(day, ""))
            for day, each in self.days.items()
        }
        return TableIndex(days, self.first_seen, frozenset(self.columns))


def read_index(store: Store, spec: TableSpec) -> TableIndex | None:
    record = records.load(store, index_key(spec), _IndexRecord)
    return record.to_index() if record else None


def update_index(store: Store, spec: TableSpec, change: Callable[[TableIndex], None]) -> TableIndex:
    def apply(record: _IndexRecord) -> None:
        index = record.to_index()
        change(index)
        record.days, record.first_seen, record.columns = index.days, index.first_seen, sorted(index.columns)
        record.manifest_etags = {
            day: each.manifest_etag for day, each in index.days.items() if each.manifest_etag
        }

    return records.update(store, index_key(spec), _IndexRecord, apply).to_index()


def update_day(store: Store, spec: TableSpec, day: date, change: Callable[[DaySummary], DaySummary]) -> None:
    update_index(store, spec, lambda index: index.days.update({day: change(index.day(day))}))


def index_key(spec: TableSpec) -> str:
    return f"control/index/{spec.name}.json"
