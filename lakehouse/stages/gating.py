"""The gate stage: which days it takes, a second try for those that an offload can mend, and the alert."""

from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import date

from elt import days
from elt.locks import file_lock
from elt.offload import Scope
from gate.findings import WAIVABLE
from gate.judge import judge, record, unjudged_days
from gate.ledger import Verdict, held_days, read_ledger, update_ledger
from lakehouse import alerts, status
from lakehouse.runs import Run, StageReport
from lakehouse.settings import Settings
from lakehouse.stages.access import archive_of, source_session
from lakehouse.stages.offloading import take
from lakehouse.terminal import progress


def gate_days(settings: Settings, run: Run) -> StageReport:
    rebuilding = run.command == "rebuild"
    if run.first is not None:
        chosen = set(days.between(run.first, run.last))
    else:
        ledger = read_ledger(settings.store)
        chosen = unjudged_days(archive_of(settings).indexes(), ledger)
        if rebuilding:
            # The one kind of refusal that the archive alone can lift: its objects may have been restored.
            chosen |= {day for day, verdict in ledger.items() if verdict.kept}
        else:
            recent = Scope(None, run.last).recent(settings.lookback_days) & ledger.keys()
            chosen |= {run.last, *recent, *held_days(ledger)}
        chosen = {day for day in chosen if day <= run.last}
    verdicts = judge_days(settings, chosen, ask_source=not rebuilding, mend=run.command != "gate")
    refused = tuple(sorted(day for day, verdict in verdicts.items() if not verdict.admitted))
    return StageReport("gate", days=tuple(sorted(chosen)), refused=refused)


def gate_lock(settings: Settings) -> AbstractContextManager[None]:
    return file_lock(settings.home / "locks" / "gate", "the gate")


def judge_days(
    settings: Settings, chosen: Collection[date], ask_source: bool, mend: bool
) -> dict[date, Verdict]:
    archive, limit = archive_of(settings), settings.max_silent_fraction
    with gate_lock(settings):
        with source_session(settings) if ask_source else nullcontext() as session:
            with progress("gate") as report:
                rulings = judge(archive, session, chosen, limit, report)
            mendable = {day for day, ruling in rulings.items() if ruling.mendable}
            if mend and session and mendable:
                # A backup that ends between the offload and the gate is no reason to hold its day.
                for day in sorted(mendable):
                    take(settings, session, Scope(day, day, settings.lookback_days, settings.retention_days))
                rulings |= judge(archive, session, mendable, limit)
        ledger = record(archive, rulings)
        verdicts = {day: ledger[day] for day in chosen}
        _alert(
            settings, {day: each for day, each in verdicts.items() if not each.admitted and not each.alerted}
        )
    return verdicts


def _alert(settings: Settings, refused: Mapping[date, Verdict]) -> None:
    if not refused:
        return
    newest = max(refused)
    step = f"Mend the cause, then run `lakehouse run --from {min(refused)} --to {newest}`."
    if all(verdict.failed <= set(WAIVABLE) for verdict in refused.values()):
        step = f"Check DBTower. If the gap is past mending, run `lakehouse accept {newest} --reason TEXT`."
    alert = alerts.Alert(
        stage="gate",
        days=tuple(sorted(refused)),
        cause="\n".join(f"{day} is held. {refused[day].detail}" for day in sorted(refused, reverse=True)[:5]),
        next_step=step,
        runbook="A damaged archive" if any(verdict.kept for verdict in refused.values()) else "A held day",
        hours_left=status.hours_left(settings),
    )

    def mark(ledger: dict[date, Verdict]) -> None:
        for day in refused:
            ledger[day] = replace(ledger[day], alerted=not ledger[day].admitted)

    # An alert that was not delivered is tried again by the next run.
    if alerts.send(settings, alert):
        update_ledger(settings.store, mark)
