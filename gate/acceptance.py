"""An operator's word that a day's gap cannot be mended. It holds for that day's samples as they were."""

from dataclasses import replace
from datetime import date

from elt import days
from elt.archive import Archive
from elt.contents import contents_of, day_fingerprint
from elt.errors import RefusedError, UsageError
from elt.records import Record, read_record, update_record
from elt.store import Store
from gate.findings import WAIVABLE
from gate.ledger import Verdict, read_ledger, update_ledger


def accept(archive: Archive, day: date, reason: str, operator: str) -> Verdict:
    verdict = read_ledger(archive.store).get(day)
    if verdict is None or verdict.admitted:
        state = (
            f"it has {verdict.state}" if verdict and not verdict.accepted_reason else "see `lakehouse status`"
        )
        raise UsageError(f"{day} is not held, so there is nothing to accept: {state}.")
    if unwaivable := sorted(verdict.failed - set(WAIVABLE)):
        raise RefusedError(
            f"{day} fails {' and '.join(unwaivable)}, which cannot be accepted: {verdict.detail}\n"
            f"Mend the cause, then run `lakehouse run --from {day} --to {day}`."
        )
    if verdict.fingerprint != day_fingerprint(contents_of(archive.indexes(), day)):
        raise RefusedError(f"{day} has changed since it was judged. Run `lakehouse gate`, and look again.")
    entry = {
        "content": verdict.sampled,
        "reason": reason,
        "operator": operator,
        "at": days.now(),
        "findings": verdict.detail,
    }

    def append(record: Record) -> Record:
        return {"acceptances": [*record.get("acceptances", []), entry]}

    def admit(ledger: dict[date, Verdict]) -> None:
        if ledger[day].fingerprint == verdict.fingerprint and ledger[day].failed <= set(WAIVABLE):
            ledger[day] = replace(ledger[day], accepted_reason=reason, held_since=None, alerted=False)

    update_record(archive.store, _key(day), append)
    return update_ledger(archive.store, admit)[day]


def accepted_reason(store: Store, day: date, sampled: str) -> str | None:
    entries = (read_record(store, _key(day)) or {}).get("acceptances", [])
    return next((entry["reason"] for entry in reversed(entries) if entry["content"] == sampled), None)


def _key(day: date) -> str:
    return f"control/acceptances/{day}.json"
