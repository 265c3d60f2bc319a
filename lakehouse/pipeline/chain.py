"""Runs stages in order, and sees that however it ends, the run is on record and a failure is alerted."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from elt import days
from elt.errors import FormatError, RefusedError, TransientError
from lakehouse.config.settings import Settings
from lakehouse.config.targets import read_targets
from lakehouse.failures import classify
from lakehouse.pipeline import run_record, stages
from lakehouse.pipeline.runs import Failure, Run, StageReport, new_run

log = logging.getLogger(__name__)

CHAIN = ("offload", "gate", "transform", "publish", "heartbeat")
REBUILD = ("gate", "transform", "publish")


def run(settings: Settings, first: date | None = None, last: date | None = None) -> list[StageReport]:
    """The whole chain. If a day is held, the others are published before RefusedError is raised."""
    return execute(settings, new_run("run", first, last), CHAIN)


def execute(
    settings: Settings, run: Run, names: Sequence[str], tell: Callable[[StageReport], None] = lambda _: None
) -> list[StageReport]:
    if run.command in ("run", "offload", "gate"):
        settings.require_source()
    if "transform" in names or "publish" in names:
        read_targets(settings.targets)
    reports: list[StageReport] = []
    name = names[0]
    try:
        for name in names:
            reports.append(getattr(stages, name)(settings, run))
            tell(reports[-1])
        if "heartbeat" in names and settings.writeback:
            from lakehouse.pipeline.writeback import write_back

            name = "writeback"
            write_back(settings)
    except Exception as error:
        failure = Failure(name, str(classify(error)))
        if isinstance(error, FormatError):
            # A newer release's storage is not ours to write to.
            _alert(settings, run, failure)
        else:
            lake_down = name in ("transform", "publish") and isinstance(error, TransientError)
            finish(settings, run, reports, failure, reach_lake=not lake_down)
        raise
    finish(settings, run, reports, None)
    if refused := sorted({day for report in reports for day in report.refused}):
        raise RefusedError(_refusal(settings, refused))
    return reports


def finish(
    settings: Settings,
    run: Run,
    reports: Sequence[StageReport],
    failure: Failure | None,
    reach_lake: bool = True,
) -> None:
    """Trouble here is only logged: it must not hide the run's result, and the next run makes up for it."""
    if failure:
        _alert(settings, run, failure)
    with _logged("The run is not in pipeline_run_log yet"):
        run_record.save(settings, run, reports, failure)
        # An offload by itself neither needs the lake nor waits for its lock.
        if reach_lake and (failure or run.command != "offload"):
            run_record.copy_to_lake(settings, everything=run.command == "rebuild")


def _alert(settings: Settings, run: Run, failure: Failure) -> None:
    from lakehouse.alerting import alerts
    from lakehouse.pipeline import writeback
    from lakehouse.upkeep import status

    if failure.stage == "writeback":
        writeback.alert(settings, failure.message)
        return
    alert = alerts.Alert(
        stage=failure.stage,
        days=tuple(days.between(run.first or run.last, run.last)),
        cause=failure.message,
        next_step="Fix the cause, with the help of `lakehouse doctor`, and run again.",
        runbook="A failed run",
        hours_left=status.hours_left(settings),
        raised=True,
    )
    alerts.send(settings, alert)


def _refusal(settings: Settings, refused: Sequence[date]) -> str:
    from gate.ledger import read_ledger

    detail = read_ledger(settings.store)[refused[-1]].detail
    newest = f"{refused[-1]}: " if len(refused) > 1 else ""
    return (
        f"The gate holds {days.describe(refused)}. {newest}{detail}\n"
        "See `lakehouse status`, and 'A held day' in RUNBOOK.md."
    )


@contextmanager
def _logged(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("%s: %s", what, classify(error), exc_info=log.isEnabledFor(logging.DEBUG))
