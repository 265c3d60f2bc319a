"""A table's index: every day's manifest summed up in one record, so that a run need not open them all."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime

from elt.layout import ASIDE
from elt.manifest import Digest, Manifest, fingerprint
from elt.records import Record, read_record, update_record
from elt.specs import TableSpec
from elt.store import Store


@dataclass(frozen=True)
class DaySummary:
    rows: int = 0
    stranded: int = 0
    content: str = ""
    seen: Digest | None = None
    # Set before the day's first object is written and cleared after its manifest, so a crash shows.
    writing: bool = False
    # An offload has been all through it at least once.
    read: bool = False
    # The last offload found an object that it could not repair.
    damaged: bool = False
    # Read from the source after its look-back ended: a plain run need not read it again.
    settled: bool = False
    # The source had purged the rows before this moment when we first looked.
    purged_before: datetime | None = None

    def of(self, manifest: Manifest) -> "DaySummary":
        main = {key: entry for key, entry in sorted(manifest.items()) if not key.endswith(ASIDE)}
        stranded = sum(entry.stranded for entry in manifest.values())
        contents = [entry.content for entry in main.values()] + ([stranded] if stranded else [])
        digests = [entry.seen for entry in main.values() if entry.seen]
        seen = Digest(sum(digest.rows for digest in digests), sum(digest.hash for digest in digests))
        return replace(
            self,
            rows=sum(entry.rows for entry in main.values()),
            stranded=stranded,
            content=fingerprint(contents) if contents else "",
            seen=seen if len(digests) == len(main) else None,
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

    def note_first_rows(self, first_rows: Mapping[int, datetime]) -> None:
        for instance, moment in first_rows.items():
            self.first_seen[instance] = min(moment, self.first_seen.get(instance, moment))


def read_index(store: Store, spec: TableSpec) -> TableIndex | None:
    record = read_record(store, _key(spec))
    return None if record is None else _decode(record)


def update_index(store: Store, spec: TableSpec, change: Callable[[TableIndex], None]) -> TableIndex:
    def apply(record: Record) -> Record:
        index = _decode(record)
        change(index)
        return {
            "days": {str(day): _fields(summary) for day, summary in index.days.items()},
            "first_seen": {str(instance): moment for instance, moment in index.first_seen.items()},
            "columns": sorted(index.columns),
        }

    return _decode(update_record(store, _key(spec), apply))


def update_day(store: Store, spec: TableSpec, day: date, change: Callable[[DaySummary], DaySummary]) -> None:
    """Decodes only that day, since a first run does this for every day of a year."""

    def apply(record: Record) -> Record:
        known = record.setdefault("days", {})
        known[str(day)] = _fields(change(_summary(known.get(str(day), {}))))
        return record

    update_record(store, _key(spec), apply)


def _fields(summary: DaySummary) -> Record:
    return {name: value for name, value in vars(summary).items() if value}


def _key(spec: TableSpec) -> str:
    return f"control/index/{spec.name}.json"


def _decode(record: Record) -> TableIndex:
    return TableIndex(
        {date.fromisoformat(day): _summary(dict(fields)) for day, fields in record.get("days", {}).items()},
        {int(key): datetime.fromisoformat(moment) for key, moment in record.get("first_seen", {}).items()},
        frozenset(record.get("columns", ())),
    )


def _summary(fields: Record) -> DaySummary:
    if "seen" in fields:
        fields["seen"] = Digest(*fields["seen"])
    if "purged_before" in fields:
        fields["purged_before"] = datetime.fromisoformat(fields["purged_before"])
    return DaySummary(**fields)
