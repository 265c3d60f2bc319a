"""The four axes: pure functions from one table's evidence for a day to a level and its reason."""

from collections.abc import Sequence
from datetime import timedelta

from elt.source.schema import Drift
from gate.coverage import DAY_SECONDS, UNEXPLAINED, Observation
from gate.evidence import TableEvidence
from gate.results import Axis, CheckResult, Level, some_of

STALE_WARN_HOURS = 3
STALE_FAIL_HOURS = 12
_EVENTS = "an event table: a day without rows is normal"

Result = tuple[Level, str]


def judge_table(
    evidence: TableEvidence,
    observations: Sequence[Observation],
    max_silent_fraction: float,
    admitted_before: bool,
) -> list[CheckResult]:
    results = {
        Axis.RECONCILIATION: reconciliation(evidence),
        Axis.COMPLETENESS: completeness(evidence, observations, max_silent_fraction),
        Axis.FRESHNESS: freshness(evidence, observations),
        # Rows are also saved as text while their object is damaged, and reconciliation reports that.
        Axis.SCHEMA_DRIFT: schema_drift(
            evidence.drift, 0 if evidence.damaged else evidence.stranded_rows, admitted_before
        ),
    }
    return [CheckResult(evidence.spec.name, axis, *result) for axis, result in results.items()]


def reconciliation(evidence: TableEvidence) -> Result:
    problems = [f"{partition.key} {problem}" for partition, problem in evidence.damaged.items()]
    problems += [
        f"{rows} source rows are not in {partition.folder}" for partition, rows in evidence.unarchived.items()
    ]
    if problems:
        return Level.FAIL, some_of(sorted(problems), shown=3)
    if evidence.apart_rows:
        return Level.WARN, f"{evidence.apart_rows} source rows are another history, and are kept apart"
    if evidence.odd_rows:
        return Level.WARN, f"{evidence.odd_rows} odd rows are kept as text, and left out of the day"
    source = (
        "the source was not asked"
        if evidence.source_rows is None
        else f"{evidence.source_rows} in the source"
    )
    return Level.PASS, f"{evidence.archived_rows} rows archived, {source}"


def unreadable_table(cause: str, read_before: bool) -> Result:
    """A table that the source would not let us read holds only the days that we have never read from it."""
    if read_before:
        return Level.WARN, f"not compared with the source. {cause}"
    return Level.FAIL, f"not read from the source. {cause}"


def completeness(
    evidence: TableEvidence, observations: Sequence[Observation], max_silent_fraction: float
) -> Result:
    if not evidence.spec.sampling:
        return Level.SKIP, _EVENTS
    if evidence.absent:
        folders = sorted(partition.folder for partition in evidence.absent)
        return Level.FAIL, f"missing from the archive: {some_of(folders, shown=3)}"
    if _is_unread(evidence):
        return Level.SKIP, "some of its rows cannot be read"
    expected = [each for each in observations if each.coverage.status != "not_expected"]
    if not expected:
        return Level.SKIP, _none_expected(observations)
    silent = [each.name for each in expected if each.coverage.status == "silent"]
    partial = [
        f"{each.name} {each.coverage.observed_seconds / each.coverage.expected_seconds:.0%}"
        for each in expected
        if each.coverage.status == "partial" and each.coverage.reason == UNEXPLAINED
    ]
    problems = [f"{len(silent)} of {len(expected)} instances silent: {some_of(silent)}"] if silent else []
    problems += [f"partly covered: {some_of(partial)}"] if partial else []
    if problems:
        too_many = len(silent) > max_silent_fraction * len(expected)
        return Level.FAIL if too_many else Level.WARN, "; ".join(problems)
    return Level.PASS, f"all {len(expected)} expected instances reported"


def freshness(evidence: TableEvidence, observations: Sequence[Observation]) -> Result:
    if not evidence.spec.sampling:
        return Level.SKIP, _EVENTS
    if _is_unread(evidence) or evidence.absent:
        return Level.SKIP, "some of its rows cannot be read"
    due = [each.quiet_since for each in observations if each.quiet_since is not None]
    if not due:
        return Level.SKIP, "no instance was expected at the day's end"
    newest = max((float(samples.times[-1]) for samples in evidence.samples.values()), default=None)
    hours = (DAY_SECONDS - (min(due) if newest is None else newest)) / 3600
    # A table written every six hours is not late until its next sample is.
    every = evidence.spec.sampling.every
    late = hours - (every / timedelta(hours=1) if every > timedelta(hours=STALE_WARN_HOURS) else 0)
    level = Level.FAIL if late > STALE_FAIL_HOURS else Level.WARN if late > STALE_WARN_HOURS else Level.PASS
    if newest is None:
        return level, f"no sample in the last {hours:.1f} h of the day"
    return level, f"the newest sample is {hours:.1f} h before the day's end"


def schema_drift(drift: Drift, stranded_rows: int, admitted_before: bool) -> Result:
    problems = list(drift.broken)
    if stranded_rows:
        problems.append(f"{stranded_rows} rows are saved only as text")
    if problems:
        # Drift does not harm a day that was archived in full before it began.
        harmless = admitted_before and not stranded_rows
        return Level.WARN if harmless else Level.FAIL, some_of(problems)
    if drift.new:
        return Level.WARN, f"new and not extracted: {some_of(drift.new)}"
    return Level.PASS, ""


def _is_unread(evidence: TableEvidence) -> bool:
    """Some of its rows are not in a readable object, so that silence proves nothing."""
    return bool(evidence.damaged or evidence.stranded_rows or (evidence.unreadable and not evidence.samples))


def _none_expected(observations: Sequence[Observation]) -> str:
    reasons = sorted({each.coverage.reason or "" for each in observations})
    return "no instance was expected" + (f" ({', '.join(reasons)})" if reasons else "")
