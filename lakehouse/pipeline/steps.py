"""What a scheduler's tasks do, with JSON in and out. Each is a new process, so imports are late."""

import logging
from importlib import import_module
from typing import Any

from lakehouse.config.settings import Settings
from lakehouse.pipeline import policy
from lakehouse.pipeline.runs import Run

log = logging.getLogger(__name__)

Json = dict[str, Any]


def stage(settings: Settings, stage: str, run: Json, **options: Any) -> Json | None:
    """Run one step of the chain, and return its report. None means that the step is switched off."""
    from lakehouse.pipeline import runner

    asked = Run.from_json(run)
    log.info("%s for %s", stage, asked.scope)
    result = runner.run_step(settings, asked, policy.plan_for(asked.command), stage, **options)
    if result.failed_tables:
        raise next(iter(result.failed_tables.values()))
    if result.report is None:
        return None
    log.info("%s: %s", stage, result.report.summary)
    for warning in result.report.warnings:
        log.warning("%s", warning)
    return result.report.to_json()


def conclude(settings: Settings, run: Json, outcomes: list[Json], alerted: list[str]) -> None:
    """Sum the run up, alert on its failures, and record it. The steps in `alerted` send their own alerts."""
    from lakehouse.pipeline import ending

    asked, left = Run.from_json(run), [policy.Outcome(**outcome) for outcome in outcomes]
    reports, failures = policy.reports_of(left), policy.failures_of(left)
    log.info("The run for %s:", asked.scope)
    for report in reports:
        log.info("%-10s %s", report.stage, report.summary)
    for failure in failures:
        log.error("%-10s failed: %s", failure.stage, failure.message)
    if unalerted := [failure for failure in failures if failure.stage not in alerted]:
        for failure in unalerted:
            ending.alert_failure(settings, asked, failure)
    elif not failures:
        log.info("No step failed, so this task sends no alert.")
    ending.record_run(settings, asked, reports, failures)


def maintenance(settings: Settings) -> None:
    from lakehouse.upkeep.maintenance import maintain

    settings.require_valid()
    log.info("%s", maintain(settings))


def deadman(settings: Settings) -> None:
    from lakehouse.alerting.deadman import check

    log.info("%s", check(settings))


def alert(settings: Settings, about: str, cause: str) -> None:
    """`about` is writeback or maintenance."""
    module = {"writeback": "lakehouse.pipeline.writeback", "maintenance": "lakehouse.upkeep.maintenance"}[
        about
    ]
    import_module(module).alert(settings, cause)
