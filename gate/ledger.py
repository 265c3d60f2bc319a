"""The gate's records: one ledger with the result of every judged day, and each day's details beside it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Annotated, NamedTuple

from elt import clock
from elt.archive.manifest import short_hash
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store
from elt.transform.inputs import Coverage
from gate.results import Axis, CheckResult, Level, worst

_LEDGER = "control/gate/ledger.json"
# A plain run tries a held day again for this long. After that, only a change or a run by date does.
RETRY_HELD = timedelta(days=30)


@dataclass(frozen=True)
class GateResult:
    """What the gate decided about one day, and the hashes of what it looked at."""

    # Of the day's rows in all tables.
    content_hash: Annotated[str, stored_as("fingerprint")]
    # Of its rows in the sampled tables alone. An acceptance lasts as long as this stays the same.
    samples_hash: Annotated[str, stored_as("sampled")]
    # Of the coverage rows in the day's details.
    coverage_hash: Annotated[str, stored_as("coverage")]
    rows: Annotated[int, stored_as("rows")]
    axes: Annotated[Mapping[Axis, Level], stored_as("axes")]
    detail: Annotated[str, stored_as("detail")]
    judged_at: Annotated[datetime, stored_as("judged_at")]
    accepted_reason: Annotated[str | None, stored_as("accepted_reason")] = None
    # Set if the day was admitted and is now held for damage: the content hash that it was admitted with.
    admitted_content_hash: Annotated[str, stored_as("kept")] = ""
    held_since: Annotated[datetime | None, stored_as("held_since")] = None
    alerted: Annotated[bool, stored_as("alerted")] = False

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
class DayDetails:
    """Each table's result on each axis, and how much of the day each instance was sampled."""

    checks: Sequence[CheckResult]
    coverage: Sequence[Coverage]

    @property
    def coverage_hash(self) -> str:
        return short_hash(list(_StoredCoverage.of(row)) for row in self.coverage)


class _LedgerRecord(Schema):
    is_rebuildable = True

    days: Annotated[dict[date, GateResult], stored_as("days")] = {}


class _StoredCoverage(NamedTuple):
    """Stored as an array, in this order."""

    table_name: str
    instance_id: int
    engine: str | None
    archived_rows: int
    samples: int
    expected_seconds: int
    observed_seconds: int
    status: str
    reason: str | None

    @classmethod
    def of(cls, row: Coverage) -> "_StoredCoverage":
        return cls(*(getattr(row, name) for name in cls._fields))


class _DetailsRecord(Schema):
    is_rebuildable = True

    # Table, axis, level and text.
    checks: Annotated[list[tuple[str, Axis, Level, str]], stored_as("findings")]
    coverage: Annotated[list[_StoredCoverage], stored_as("coverage")]


def read_ledger(store: Store) -> dict[date, GateResult]:
    record = records.load(store, _LEDGER, _LedgerRecord)
    return _in_order(record) if record else {}


def update_ledger(store: Store, change: Callable[[dict[date, GateResult]], None]) -> dict[date, GateResult]:
    return _in_order(records.update(store, _LEDGER, _LedgerRecord, lambda record: change(record.days)))


def held_days(ledger: Mapping[date, GateResult]) -> set[date]:
    """The held days that a plain run still tries."""
    since = clock.now() - RETRY_HELD
    return {day for day, result in ledger.items() if result.held_since and result.held_since > since}


def read_details(store: Store, day: date) -> DayDetails | None:
    record = records.load(store, _details_key(day), _DetailsRecord)
    if record is None:
        return None
    coverage = [Coverage(day, **row._asdict()) for row in record.coverage]
    return DayDetails([CheckResult(*check) for check in record.checks], coverage)


def write_details(store: Store, day: date, details: DayDetails) -> None:
    checks = [(check.table, check.axis, check.level, check.text) for check in details.checks]
    coverage = [_StoredCoverage.of(row) for row in details.coverage]
    records.save(store, _details_key(day), _DetailsRecord(checks=checks, coverage=coverage))


def _details_key(day: date) -> str:
    return f"control/gate/{day}.json"


def _in_order(record: _LedgerRecord) -> dict[date, GateResult]:
    """JSON sorts the axes by name. Readers get them in the order of `Axis`."""
    return {
        day: replace(result, axes={axis: result.axes[axis] for axis in Axis})
        for day, result in record.days.items()
        # Release 0.1.0 admitted the day of a row from the year 1, which no build can take.
        if day != date.min
    }
