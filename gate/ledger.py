"""The gate's records: a verdict for every judged day in one ledger, and each day's evidence beside it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from elt import days
from elt.inputs import Coverage
from elt.manifest import fingerprint
from elt.records import Record, read_record, update_record, write_record
from elt.store import Store
from gate.findings import Axis, Finding, Level, worst

_LEDGER = "control/gate/ledger.json"
# A plain run tries a held day again for this long. After that, only a change or a run by date does.
RETRY_HELD = timedelta(days=30)


@dataclass(frozen=True)
class Verdict:
    # The content that was judged: all tables, the sampled ones alone, and the coverage worked out from it.
    fingerprint: str
    sampled: str
    coverage: str
    rows: int
    axes: Mapping[Axis, Level]
    detail: str
    judged_at: datetime
    accepted_reason: str | None = None
    # Of a day held for damage to the archive: its fingerprint when it was admitted. What was built stays.
    kept: str = ""
    held_since: datetime | None = None
    alerted: bool = False

    @property
    def status(self) -> Level:
        return worst(self.axes.values())

    @property
    def failed(self) -> set[Axis]:
        return {axis for axis, level in self.axes.items() if level is Level.FAIL}

    @property
    def admitted(self) -> bool:
        return self.state != "held"

    @property
    def state(self) -> str:
        return "passed" if not self.failed else "accepted" if self.accepted_reason else "held"


@dataclass(frozen=True)
class Judgement:
    findings: Sequence[Finding]
    coverage: Sequence[Coverage]

    @property
    def coverage_hash(self) -> str:
        return fingerprint(_cells(row) for row in self.coverage)


def read_ledger(store: Store) -> dict[date, Verdict]:
    return _decode(read_record(store, _LEDGER) or {})


def update_ledger(store: Store, change: Callable[[dict[date, Verdict]], None]) -> dict[date, Verdict]:
    def apply(record: Record) -> Record:
        ledger = _decode(record)
        change(ledger)
        return {"days": {str(day): vars(verdict) for day, verdict in ledger.items()}}

    return _decode(update_record(store, _LEDGER, apply))


def held_days(ledger: Mapping[date, Verdict]) -> set[date]:
    """The held days that a plain run still tries."""
    since = days.now() - RETRY_HELD
    return {day for day, verdict in ledger.items() if verdict.held_since and verdict.held_since > since}


def read_judgement(store: Store, day: date) -> Judgement | None:
    record = read_record(store, _key(day))
    if record is None:
        return None
    findings = [
        Finding(table, Axis(axis), Level(level), text) for table, axis, level, text in record["findings"]
    ]
    return Judgement(findings, [Coverage(day, *cells) for cells in record["coverage"]])


def write_judgement(store: Store, day: date, judgement: Judgement) -> None:
    findings = [list(vars(finding).values()) for finding in judgement.findings]
    write_record(store, _key(day), {"findings": findings, "coverage": list(map(_cells, judgement.coverage))})


def _key(day: date) -> str:
    return f"control/gate/{day}.json"


def _cells(row: Coverage) -> list[object]:
    return list(vars(row).values())[1:]


def _decode(record: Record) -> dict[date, Verdict]:
    return {date.fromisoformat(day): _verdict(fields) for day, fields in record.get("days", {}).items()}


def _verdict(fields: Record) -> Verdict:
    parsed = {
        "axes": {axis: Level(fields["axes"][axis]) for axis in Axis},
        "judged_at": datetime.fromisoformat(fields["judged_at"]),
        "held_since": fields["held_since"] and datetime.fromisoformat(fields["held_since"]),
    }
    return Verdict(**fields | parsed)
