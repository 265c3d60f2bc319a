"""The gate stage: which days it takes, a second try for those that an offload can fix, and the alert."""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import date

from elt import days
from elt.offload.tables import Scope
from elt.storage.locks import file_lock
from gate.judge import judge, record, unjudged_days
from gate.ledger import GateResult, held_days, read_ledger, update_ledger
from gate.results import WAIVABLE
from lakehouse.alerting import alerts
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of, source_session
from lakehouse.pipeline.runs import Run, StageReport
from lakehouse.pipeline.stages.offloading import take
from lakehouse.terminal import progress
from lakehouse.upkeep import status


def gate_days(settings: Settings, run: Run) -> StageReport:
    rebuilding = run.command == "rebuild"
    if run.first is not None:
        chosen = set(days.between(run.first, run.last))
    else:
        ledger = read_ledger(settings.store)
        chosen = unjudged_days(archive_of(settings).indexes(), ledger)
        if rebuilding:
            # The one kind of refusal that the archive alone can lift: its objects may have been restored.
            chosen |= {day for day, result in ledger.items() if result.admitted_content_hash}
        else:
            recent = Scope(None, run.last).recent(settings.lookback_days) & ledger.keys()
            chosen |= {run.last, *recent, *held_days(ledger)}
        chosen = {day for day in chosen if day <= run.last}
    results = judge_days(settings, chosen, ask_source=not rebuilding, mend=run.command != "gate")
    refused = tuple(sorted(day for day, result in results.items() if not result.admitted))
    return StageReport("gate", days=tuple(sorted(chosen)), refused=refused)


def gate_lock(settings: Settings) -> AbstractContextManager[None]:
    return file_lock(settings.home / "locks" / "gate", "the gate")


def judge_days(
    settings: Settings, chosen: Collection[date], ask_source: bool, mend: bool
) -> dict[date, GateResult]:
    archive, limit = archive_of(settings), settings.max_silent_fraction
    with gate_lock(settings):
        with source_session(settings) if ask_source else nullcontext() as session:
            with progress("gate") as report:
                judged = judge(archive, session, chosen, limit, report)
            mendable = {day for day, judged_day in judged.items() if judged_day.needs_offload}
            if mend and session and mendable:
                # A backup that ends between the offload and the gate is no reason to hold its day.
                for day in sorted(mendable):
                    take(settings, session, Scope(day, day, settings.lookback_days, settings.retention_days))
                judged |= judge(archive, session, mendable, limit)
        ledger = record(archive, judged)
        results = {day: ledger[day] for day in judged}
        _alert(
            settings, {day: each for day, each in results.items() if not each.admitted and not each.alerted}
        )
    return results


def _alert(settings: Settings, refused: Mapping[date, GateResult]) -> None:
    if not refused:
        return
    newest = max(refused)
    step = f"Fix the cause, then run `lakehouse run --from {min(refused)} --to {newest}`."
    if all(result.failed <= set(WAIVABLE) for result in refused.values()):
        step = f"Check DBTower. If the gap is beyond repair, run `lakehouse accept {newest} --reason TEXT`."
    alert = alerts.Alert(
        stage="gate",
        days=tuple(sorted(refused)),
        cause="\n".join(f"{day} is held. {refused[day].detail}" for day in sorted(refused, reverse=True)[:5]),
        next_step=step,
        runbook="A damaged archive"
        if any(result.admitted_content_hash for result in refused.values())
        else "A held day",
        hours_left=status.hours_left(settings),
    )

    def mark(ledger: dict[date, GateResult]) -> None:
        for day in refused:
            ledger[day] = replace(ledger[day], alerted=not ledger[day].admitted)

    # An alert that was not delivered is tried again by the next run.
    if alerts.send(settings, alert):
        update_ledger(settings.store, mark)
