"""How every run ends, from the command line and from the DAG: an alert for each failure, and a run record."""

import logging
from collections.abc import Callable, Collection, Sequence

from elt import days
from lakehouse import interrupts
from lakehouse.alerting import alerts
from lakehouse.config.settings import CATALOG_SETTING, Settings
from lakehouse.failures import classify
from lakehouse.pipeline import policy, run_record
from lakehouse.pipeline.policy import Outcome, RunOptions
from lakehouse.pipeline.runs import Failure, Run, StageReport
from lakehouse.upkeep import status

log = logging.getLogger(__name__)


def end_run(
    settings: Settings,
    run: Run,
    options: RunOptions,
    outcomes: Sequence[Outcome],
    alerted: Collection[str] = (),
    wait_for_lake: bool = True,
    has_lake: bool = True,
) -> None:
    """The steps in `alerted` get no alert from here.

    Without `has_lake`, the catalog is not the lake's, and the run log would claim `lake/` for it.
    """
    reports, failures = policy.reports_of(outcomes), policy.failures_of(outcomes)
    with interrupts.deferred():
        for failure in failures:
            if failure.stage not in alerted:
                alert_failure(settings, run, failure, raised=failure is failures[0])
        if any(each.kind == "format" for each in outcomes):
            return  # A newer release's storage is not ours to write to.
        saved = save_record(settings, run, reports, failures)
    lake_is_down = any(
        each.kind == "transient" and each.step in ("transform", "publish") for each in outcomes
    )
    # An offload by itself neither needs the lake nor waits for its lock.
    if saved and has_lake and not lake_is_down and (failures or options.steps != ("offload",)):
        from_scratch = options.from_scratch and any(report.stage == "publish" for report in reports)
        copy_to_lake(settings, from_scratch, wait_for_lake)


def alert_failure(settings: Settings, run: Run, failure: Failure, raised: bool = True) -> None:
    """`raised` means that the command ends with this error, so the log need not repeat it."""
    if failure.stage == "writeback":
        from lakehouse.pipeline import writeback

        writeback.alert(settings, failure.message)
        return
    alert = alerts.Alert(
        stage=failure.stage,
        days=tuple(days.between(run.first or run.last, run.last)),
        cause=failure.message,
        next_step="Fix the cause, with the help of `lakehouse doctor`, and run again.",
        runbook="Backup" if failure.stage == "backup" else "A failed run",
        hours_left=status.hours_left(settings),
        raised=raised,
    )
    alerts.send(settings, alert)


def save_record(
    settings: Settings, run: Run, reports: Sequence[StageReport], failures: Sequence[Failure]
) -> bool:
    later = (f"Also {each.stage}: {each.message}" for each in failures[1:])
    failure = Failure(failures[0].stage, "\n".join([failures[0].message, *later])) if failures else None
    return _attempt(lambda: run_record.save(settings, run, reports, failure))


def copy_to_lake(settings: Settings, from_scratch: bool = False, wait: bool = True) -> None:
    # With a bad catalog address, the default catalog is not the lake's.
    if CATALOG_SETTING not in settings.problems:
        _attempt(lambda: run_record.copy_to_lake(settings, from_scratch, wait))


def _attempt(work: Callable[[], None]) -> bool:
    """An error here is only logged: it must not hide the run's result, and the next run files the record."""
    try:
        work()
    except Exception as error:
        debug = log.isEnabledFor(logging.DEBUG)
        log.warning("The run is not in pipeline_run_log yet: %s", classify(error), exc_info=debug)
        return False
    return True
