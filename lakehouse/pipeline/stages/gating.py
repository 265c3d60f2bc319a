"""The gate stage: chooses the days, judges them, records the results, and alerts on a newly held day."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import date

from elt import days
from elt.archive.contents import Indexes
from elt.offload.identity import check_source
from elt.offload.tables import Scope
from gate.holds import Holds
from gate.judge import JudgedDay, judge, record, unjudged_days
from gate.ledger import GateResult, held_days, read_ledger, update_ledger
from gate.results import WAIVABLE, Level
from lakehouse.alerting import alerts
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of, locks_of, source_session
from lakehouse.pipeline.runs import Run, StageReport, count
from lakehouse.terminal import progress
from lakehouse.upkeep import status

_REASONS_LISTED = 40


def gate_lock(settings: Settings) -> AbstractContextManager[object]:
    return locks_of(settings).hold("gate", "the gate")


def choose_days(settings: Settings, run: Run, indexes: Indexes, from_scratch: bool) -> set[date]:
    if run.first is not None:
        return set(days.between(run.first, run.last))
    ledger = read_ledger(settings.store)
    chosen = unjudged_days(indexes, ledger)
    if from_scratch:
        # Without the source, only a day held for damage can pass: its objects may have been restored.
        chosen |= {day for day, result in ledger.items() if result.admitted_content_hash}
    else:
        recent = Scope(None, run.last).recent(settings.lookback_days) & ledger.keys()
        chosen |= {run.last, *recent, *held_days(ledger)}
    return {day for day in chosen if day <= run.last}


def examine_days(
    settings: Settings, chosen: Collection[date], ask_source: bool, indexes: Indexes | None = None
) -> dict[date, JudgedDay]:
    """Judge the days. The ledger does not have the results until `record_days`."""
    archive = archive_of(settings)
    with source_session(settings) if ask_source else nullcontext() as session, progress("gate") as advance:
        if session:
            check_source(archive, session)
        return judge(archive, session, chosen, settings.max_silent_fraction, advance, indexes)


def record_days(
    settings: Settings, chosen: Collection[date], judged: Mapping[date, JudgedDay]
) -> StageReport:
    """A refusal is alerted and reported, not raised: it must hold back no other day."""
    ledger, holds = record(archive_of(settings), judged), Holds(settings.store)
    # A day that an operator holds is nobody's fault to fix.
    results = {day: ledger[day] for day in sorted(judged.keys() - holds.whole_days)}
    refused = [day for day, result in results.items() if not result.admitted]
    news = [day for day in refused if not results[day].alerted and not judged[day].only_unread]
    if news:
        _alert(settings, {day: results[day] for day in news}, any(judged[day].damaged for day in news))
    warnings = _reasons(results) + [
        f"{day} is {holds.describe(day)}" for day in judged if day in holds.whole_days
    ]
    return StageReport(
        "gate",
        days=tuple(sorted(judged)),
        refused=tuple(refused),
        headline=_headline(results, empty=set(chosen) - judged.keys()),
        warnings=tuple(warnings),
    )


def _headline(results: Mapping[date, GateResult], empty: Collection[date]) -> str:
    levels = Counter(result.status for result in results.values())
    admitted = sum(result.admitted for result in results.values())
    counts = ", ".join(f"{levels[level]} {level}" for level in Level if levels[level])
    parts = [f"{admitted} of {count(len(results), 'day')} admitted ({counts})"] if results else []
    parts += [f"nothing is archived for {days.describe(empty)}, before the first row"] if empty else []
    return "; ".join(parts) or "no day to judge"


def _reasons(results: Mapping[date, GateResult]) -> list[str]:
    """A line for each reason to warn or refuse, newest first, with the days that it applies to."""
    alike: dict[str, list[date]] = defaultdict(list)
    for day, result in sorted(results.items(), reverse=True):
        if result.detail:
            accepted = f" Accepted: {result.accepted_reason}" if result.accepted_reason else ""
            alike[f"{result.detail}{accepted}"].append(day)
    lines = [f"{days.describe(group)}: {reason}" for reason, group in alike.items()]
    if more := lines[_REASONS_LISTED:]:
        return [*lines[:_REASONS_LISTED], f"{count(len(more), 'more reason')}: see pipeline_day_status"]
    return lines


def _alert(settings: Settings, refused: Mapping[date, GateResult], damaged: bool) -> None:
    newest = max(refused)
    step = f"Fix the cause, then run `lakehouse run --from {min(refused)} --to {newest}`."
    if all(result.failed <= set(WAIVABLE) for result in refused.values()):
        step = f"Check DBTower. If the rows will never come, run `lakehouse accept {newest} --reason TEXT`."
    alert = alerts.Alert(
        stage="gate",
        days=tuple(sorted(refused)),
        cause="\n".join(f"{day} is held. {refused[day].detail}" for day in sorted(refused, reverse=True)[:5]),
        next_step=step,
        runbook="A damaged archive" if damaged else "A held day",
        hours_left=status.hours_left(settings),
    )

    def mark(ledger: dict[date, GateResult]) -> None:
        for day in refused:
            ledger[day] = replace(ledger[day], alerted=not ledger[day].admitted)

    # An alert that was not delivered is tried again by the next run.
    if alerts.send(settings, alert):
        update_ledger(settings.store, mark)
