"""The gate: chooses the days, judges each on four axes, and puts the verdicts on record."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from elt import days
from elt.archive import Archive
from elt.contents import Indexes, contents_of, day_fingerprint, known_days, sampled_fingerprint
from elt.postgres import Session
from elt.specs import HEALTH, UNDATED
from gate import axes
from gate.acceptance import accepted_reason
from gate.coverage import observe
from gate.evidence import TableEvidence, Witness
from gate.findings import WAIVABLE, Axis, Finding, Level, worst
from gate.ledger import Judgement, Verdict, read_ledger, update_ledger, write_judgement

_DETAIL_LIMIT = 700


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    judgement: Judgement
    # Another offload might mend it: rows arrived after the last one, or an object has gone bad.
    mendable: bool


def unjudged_days(indexes: Indexes, ledger: Mapping[date, Verdict]) -> set[date]:
    """Days that are new, or no longer what their verdict was about."""
    return {
        day
        for day in known_days(indexes)
        if day not in ledger
        or ledger[day].fingerprint != day_fingerprint(contents_of(indexes, day))
        or (ledger[day].admitted and any(index.day(day).damaged for index in indexes.values()))
    }


def judge(
    archive: Archive,
    session: Session | None,
    chosen: Collection[date],
    max_silent_fraction: float,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[date, Ruling]:
    """Without a session, the objects are checked against their manifests only."""
    witness, ledger = Witness(archive, archive.indexes(), session), read_ledger(archive.store)
    rulings = {}
    for done, day in enumerate(sorted(chosen), start=1):
        rulings[day] = _rule(witness, day, ledger.get(day), max_silent_fraction)
        write_judgement(archive.store, day, rulings[day].judgement)
        progress(done, len(chosen))
    return rulings


def record(archive: Archive, rulings: Mapping[date, Ruling]) -> dict[date, Verdict]:
    """Enter the verdicts in the ledger, and return all of it."""

    def enter(ledger: dict[date, Verdict]) -> None:
        for day, ruling in rulings.items():
            ledger[day] = _following(ledger.get(day), ruling.verdict)

    return update_ledger(archive.store, enter)


def _rule(witness: Witness, day: date, before: Verdict | None, max_silent_fraction: float) -> Ruling:
    tables = witness.gather(day)
    contents = {table.spec.name: table.content for table in tables if table.content}
    fingerprint, sampled = day_fingerprint(contents), sampled_fingerprint(contents)
    admitted_as = "" if before is None else before.fingerprint if before.admitted else before.kept
    admitted_before = admitted_as == fingerprint
    judgement = _judgement(witness, day, tables, max_silent_fraction, admitted_before)
    levels = {axis: worst(each.level for each in judgement.findings if each.axis is axis) for axis in Axis}
    rows = sum(table.archived_rows for table in tables)
    detail = _detail(judgement.findings)
    verdict = Verdict(fingerprint, sampled, judgement.coverage_hash, rows, levels, detail, days.now())
    damaged = any(table.damaged for table in tables)
    if damaged and before and admitted_as:
        verdict = replace(verdict, kept=admitted_as, sampled=before.sampled, coverage=before.coverage)
    elif verdict.failed and verdict.failed <= set(WAIVABLE):
        verdict = replace(verdict, accepted_reason=accepted_reason(witness.archive.store, day, sampled))
    return Ruling(verdict, judgement, mendable=damaged or any(table.unarchived for table in tables))


def _judgement(
    witness: Witness,
    day: date,
    tables: Sequence[TableEvidence],
    max_silent_fraction: float,
    admitted_before: bool,
) -> Judgement:
    health = next(table.samples for table in tables if table.spec is HEALTH)
    findings, coverage = [], []
    for table in tables:
        index = witness.indexes[table.spec.name]
        seen = (
            observe(table.spec, day, index, witness.instances, table.samples, health)
            if table.spec.sampling
            else []
        )
        findings += axes.judge_table(table, seen, max_silent_fraction, admitted_before)
        coverage += [each.coverage for each in seen]
    for spec in UNDATED:
        if spec.name in witness.drifts:
            result = axes.schema_drift(witness.drifts[spec.name], 0, admitted_before)
            findings.append(Finding(spec.name, Axis.SCHEMA_DRIFT, *result))
    return Judgement(findings, coverage)


def _detail(findings: Sequence[Finding]) -> str:
    text = ". ".join(
        str(each) for level in (Level.FAIL, Level.WARN) for each in findings if each.level is level
    )
    return text if len(text) <= _DETAIL_LIMIT else text[: _DETAIL_LIMIT - 3] + "..."


def _following(before: Verdict | None, verdict: Verdict) -> Verdict:
    """The same refusal again is no news, and the same verdict again is not written."""
    if not verdict.admitted:
        same = before is not None and not before.admitted and before.failed == verdict.failed
        since = before.held_since if before and same else verdict.judged_at
        verdict = replace(verdict, held_since=since, alerted=bool(before and same and before.alerted))
    return before if before and replace(verdict, judged_at=before.judged_at) == before else verdict
