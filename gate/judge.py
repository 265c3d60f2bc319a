"""The gate: chooses the days, judges each on four axes, and puts the results on record."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from elt import clock, days
from elt.archive.contents import (
    Indexes,
    contents_of,
    day_content_hash,
    day_samples_hash,
    first_archived_day,
    known_days,
)
from elt.archive.objects import Archive
from elt.postgres import Session
from elt.specs import HEALTH, UNDATED
from elt.storage.overlap import side_by_side
from gate import axes
from gate.acceptance import accepted_reason
from gate.coverage import observe
from gate.evidence import EvidenceReader, TableEvidence
from gate.ledger import DayDetails, GateResult, read_ledger, update_ledger, write_details
from gate.results import WAIVABLE, Axis, CheckResult, Level, worst

_DETAIL_LIMIT = 700


@dataclass(frozen=True)
class JudgedDay:
    result: GateResult
    details: DayDetails
    # Another offload might fix it: rows arrived after the last one, or an object has gone bad.
    needs_offload: bool
    # It is held only because a table could not be read, which the offload reports.
    only_unread: bool = False
    # One of its objects is missing, or differs from its manifest.
    damaged: bool = False


def unjudged_days(indexes: Indexes, ledger: Mapping[date, GateResult]) -> set[date]:
    """Days that are new, or whose content has changed since they were judged."""
    first = min(first_archived_day(indexes), days.yesterday())
    return {
        day
        for day in known_days(indexes)
        if (day not in ledger and day >= first) or (day in ledger and _has_changed(indexes, day, ledger[day]))
    }


def _has_changed(indexes: Indexes, day: date, result: GateResult) -> bool:
    newly_damaged = result.admitted and any(index.day(day).damaged for index in indexes.values())
    return newly_damaged or result.content_hash != day_content_hash(contents_of(indexes, day))


def judge(
    archive: Archive,
    session: Session | None,
    chosen: Collection[date],
    max_silent_fraction: float,
    progress: Callable[[int, int], None] = lambda done, total: None,
    indexes: Indexes | None = None,
) -> dict[date, JudgedDay]:
    """Days from before the first row are left out, since there is nothing to judge or to publish.

    Without a session, the objects are checked against their manifests only. `indexes` are the archive's, if
    the caller has just read them.
    """
    reader = EvidenceReader(archive, indexes or archive.indexes(), session)
    ledger = read_ledger(archive.store)
    judged, first = dict[date, JudgedDay](), first_archived_day(reader.indexes)
    wanted = [day for day in chosen if day >= first or day in ledger or day >= reader.first_day]
    for group in reader.in_groups(wanted):
        with reader.reading(group) as gather:
            for day in group:
                judged[day] = _judge_day(reader, day, gather(day), ledger.get(day), max_silent_fraction)
                progress(len(judged), len(wanted))
        side_by_side(archive.store, lambda day: write_details(archive.store, day, judged[day].details), group)
    return judged


def record(archive: Archive, judged: Mapping[date, JudgedDay]) -> dict[date, GateResult]:
    """Enter the results in the ledger, and return all of it."""

    def enter(ledger: dict[date, GateResult]) -> None:
        for day, judged_day in judged.items():
            ledger[day] = _following(ledger.get(day), judged_day.result)

    return update_ledger(archive.store, enter)


def _judge_day(
    reader: EvidenceReader,
    day: date,
    tables: Sequence[TableEvidence],
    before: GateResult | None,
    max_silent_fraction: float,
) -> JudgedDay:
    contents = {table.spec.name: table.content_hash for table in tables if table.content_hash}
    content_hash, samples_hash = day_content_hash(contents), day_samples_hash(contents)
    admitted_as = (
        "" if before is None else before.content_hash if before.admitted else before.admitted_content_hash
    )
    admitted_before = admitted_as == content_hash
    details = _details(reader, day, tables, max_silent_fraction, admitted_before)
    unread = _unread_tables(reader, day, before)
    only_unread = (
        all(each.level is not Level.FAIL for each in details.checks)
        and worst(each.level for each in unread) is Level.FAIL
    )
    details = replace(details, checks=[*unread, *details.checks])
    levels = {axis: worst(each.level for each in details.checks if each.axis is axis) for axis in Axis}
    rows = sum(table.archived_rows for table in tables)
    detail = _detail(details.checks)
    result = GateResult(content_hash, samples_hash, details.coverage_hash, rows, levels, detail, clock.now())
    damaged = any(table.damaged for table in tables)
    if damaged and admitted_as:
        result = replace(result, admitted_content_hash=admitted_as)
    elif result.failed and result.failed <= set(WAIVABLE):
        result = replace(result, accepted_reason=accepted_reason(reader.archive.store, day, samples_hash))
    return JudgedDay(
        result, details, damaged or any(table.unarchived for table in tables), only_unread, damaged
    )


def _unread_tables(reader: EvidenceReader, day: date, before: GateResult | None) -> list[CheckResult]:
    def read_before(table: str) -> bool:
        if before and Axis.RECONCILIATION in before.failed:
            return False
        # A registry has no days: the copy that we have was good enough if the day was judged with it.
        return reader.indexes[table].has_read(day) if table in reader.indexes else before is not None

    return [
        CheckResult(table, Axis.RECONCILIATION, *axes.unreadable_table(str(error), read_before(table)))
        for table, error in reader.unreadable.items()
    ]


def _details(
    reader: EvidenceReader,
    day: date,
    tables: Sequence[TableEvidence],
    max_silent_fraction: float,
    admitted_before: bool,
) -> DayDetails:
    health = next(table.samples for table in tables if table.spec is HEALTH)
    instances = reader.lake_ids.registry_on(day)
    checks, coverage = [], []
    for table in tables:
        index = reader.indexes[table.spec.name]
        seen = (
            observe(table.spec, day, index, instances, table.samples, health) if table.spec.sampling else []
        )
        checks += axes.judge_table(table, seen, max_silent_fraction, admitted_before)
        coverage += [each.coverage for each in seen]
    for spec in UNDATED:
        if spec.name in reader.drifts:
            result = axes.schema_drift(reader.drifts[spec.name], 0, admitted_before)
            checks.append(CheckResult(spec.name, Axis.SCHEMA_DRIFT, *result))
    return DayDetails(checks, coverage)


def _detail(checks: Sequence[CheckResult]) -> str:
    text = ". ".join(
        str(each) for level in (Level.FAIL, Level.WARN) for each in checks if each.level is level
    )
    return text if len(text) <= _DETAIL_LIMIT else text[: _DETAIL_LIMIT - 3] + "..."


def _following(before: GateResult | None, result: GateResult) -> GateResult:
    """Keeps `held_since` and `alerted` while a refusal stays the same, and an unchanged result as it was."""
    if not result.admitted:
        same = before is not None and not before.admitted and before.failed == result.failed
        since = before.held_since if before and same else result.judged_at
        result = replace(result, held_since=since, alerted=bool(before and same and before.alerted))
    return before if before and replace(result, judged_at=before.judged_at) == before else result
