"""What a scheduler's tasks do, with JSON in and out. Each is a new process, so imports are late."""

import logging
import time
from dataclasses import replace
from datetime import date
from importlib import import_module
from typing import Any

from lakehouse.config.settings import Settings
from lakehouse.pipeline import policy
from lakehouse.pipeline.runs import Run, StageReport

log = logging.getLogger(__name__)

Json = dict[str, Any]


def stage(settings: Settings, stage: str, run: Json, **options: Any) -> Json | None:
    """Run one step of the chain, and return its report. None means that the step is switched off."""
    from lakehouse.pipeline import runner

    asked = Run.from_json(run)
    log.info("%s for %s", stage, asked.scope)
    result = runner.execute_step(settings, asked, policy.options_for(asked.command), stage, **options)
    if result.failed_tables:
        raise next(iter(result.failed_tables.values()))
    if result.report is None:
        return None
    log.info("%s: %s", stage, result.report.summary)
    for warning in result.report.warnings:
        log.warning("%s", warning)
    return result.report.to_json()


def plan_pieces(settings: Settings) -> list[Json]:
    """The pieces of work for `build_piece`. There are none if one task can do it all."""
    from lakehouse.pipeline.stages import facts

    settings.require_valid()
    return [
        {"name": piece.name, "days": [*map(str, piece.days)], "instances": str(piece.instances)}
        for piece in facts.plan_pieces(settings)
    ]


def build_piece(settings: Settings, piece: Json) -> Json:
    """Build a piece's facts into the storage, and return the report."""
    from elt.transform.instance_edits import InstanceRange
    from elt.transform.pieces import Piece
    from lakehouse.pipeline.access import erasure_lock
    from lakehouse.pipeline.stages import facts

    settings.require_valid()
    started, chosen = time.monotonic(), tuple(map(date.fromisoformat, piece["days"]))
    with erasure_lock(settings):
        report = facts.build_piece(settings, Piece(chosen, InstanceRange.parse(piece["instances"])))
    report = replace(report, seconds=round(time.monotonic() - started, 3))
    log.info("transform: %s", report.summary)
    return report.to_json()


def conclude(
    settings: Settings, run: Json, outcomes: list[Json], alerted: list[str], has_lake: bool = True
) -> None:
    """Sum the run up, alert on its failures, and record it. The steps in `alerted` send their own alerts."""
    from lakehouse.pipeline import ending

    asked, left = Run.from_json(run), [policy.Outcome(**outcome) for outcome in outcomes]
    log.info("The run for %s:", asked.scope)
    for each in policy.in_order(left):
        if each.report:
            log.info("%s: %s", each.task, StageReport.from_json(each.report).summary)
        if each.failed:
            log.error("%s failed: %s", each.task, each.cause or policy.UNEXPLAINED)
    if all(failure.stage in alerted for failure in policy.failures_of(left)):
        log.info("This task has no failure to report, so it sends no alert.")
    ending.end_run(settings, asked, policy.options_for(asked.command), left, alerted, has_lake=has_lake)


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
