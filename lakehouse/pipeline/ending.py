"""How every run ends, from the command line and from the DAG: an alert for each failure, and a run record."""

import logging
from collections.abc import Sequence

from elt import days
from lakehouse.alerting import alerts
from lakehouse.config.settings import CATALOG_SETTING, Settings
from lakehouse.failures import classify
from lakehouse.pipeline import run_record
from lakehouse.pipeline.runs import Failure, Run, StageReport
from lakehouse.upkeep import status

log = logging.getLogger(__name__)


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


def record_run(
    settings: Settings,
    run: Run,
    reports: Sequence[StageReport],
    failures: Sequence[Failure],
    reach_lake: bool = True,
    from_scratch: bool = False,
    wait_for_lake: bool = True,
) -> None:
    """An error here is only logged: it must not hide the run's result, and the next run files the record."""
    later = (f"Also {each.stage}: {each.message}" for each in failures[1:])
    failure = Failure(failures[0].stage, "\n".join([failures[0].message, *later])) if failures else None
    try:
        run_record.save(settings, run, reports, failure)
        # With a bad catalog address, the default catalog is not the lake's.
        if reach_lake and CATALOG_SETTING not in settings.problems:
            run_record.copy_to_lake(settings, from_scratch, wait_for_lake)
    except Exception as error:
        debug = log.isEnabledFor(logging.DEBUG)
        log.warning("The run is not in pipeline_run_log yet: %s", classify(error), exc_info=debug)
