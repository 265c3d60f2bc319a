"""Acceptances: an operator admits a day whose gap cannot be fixed. One lapses if the day's samples change."""

from dataclasses import replace
from datetime import date, datetime
from typing import Annotated

from elt import clock
from elt.archive.contents import contents_of, day_content_hash
from elt.archive.objects import Archive
from elt.errors import RefusedError, UsageError
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store
from gate.ledger import GateResult, read_ledger, update_ledger
from gate.results import WAIVABLE


class _Acceptance(Schema):
    samples_hash: Annotated[str, stored_as("content")]
    reason: Annotated[str, stored_as("reason")]
    operator: Annotated[str, stored_as("operator")]
    at: Annotated[datetime, stored_as("at")]
    gate_detail: Annotated[str, stored_as("findings")]


class _AcceptancesRecord(Schema):
    entries: Annotated[list[_Acceptance], stored_as("acceptances")] = []


def accept(archive: Archive, day: date, reason: str, operator: str) -> GateResult:
    result = read_ledger(archive.store).get(day)
    if result is None or result.admitted:
        state = (
            f"it has {result.state}" if result and not result.accepted_reason else "see `lakehouse status`"
        )
        raise UsageError(f"{day} is not held, so there is nothing to accept: {state}.")
    if unwaivable := sorted(result.failed - set(WAIVABLE)):
        raise RefusedError(
            f"{day} fails {' and '.join(unwaivable)}, which cannot be accepted: {result.detail}\n"
            f"Fix the cause, then run `lakehouse run --from {day} --to {day}`."
        )
    if result.content_hash != day_content_hash(contents_of(archive.indexes(), day)):
        raise RefusedError(f"{day} has changed since it was judged. Run `lakehouse gate`, and look again.")
    entry = _Acceptance(
        samples_hash=result.samples_hash,
        reason=reason,
        operator=operator,
        at=clock.now(),
        gate_detail=result.detail,
    )

    def admit(ledger: dict[date, GateResult]) -> None:
        if ledger[day].content_hash == result.content_hash and ledger[day].failed <= set(WAIVABLE):
            ledger[day] = replace(ledger[day], accepted_reason=reason, held_since=None, alerted=False)

    records.update(archive.store, _key(day), _AcceptancesRecord, lambda record: record.entries.append(entry))
    return update_ledger(archive.store, admit)[day]


def accepted_reason(store: Store, day: date, samples_hash: str) -> str | None:
    """The operator's reason, if the day was accepted with exactly these samples."""
    record = records.load(store, _key(day), _AcceptancesRecord) or _AcceptancesRecord()
    return next((each.reason for each in reversed(record.entries) if each.samples_hash == samples_hash), None)


def _key(day: date) -> str:
    return f"control/acceptances/{day}.json"
