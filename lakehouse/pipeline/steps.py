"""What a scheduler's tasks do, with JSON in and out. Each imports only what it needs: it is a new process."""

import logging
from importlib import import_module
from typing import Any

from lakehouse.config.settings import Settings
from lakehouse.pipeline.runs import Failure, Run, StageReport

log = logging.getLogger(__name__)

Json = dict[str, Any]


def stage(settings: Settings, stage: str, run: Json, **options: Any) -> Json:
    from lakehouse.pipeline import stages

    report: StageReport = getattr(stages, stage)(settings, Run.from_json(run), **options)
    log.info("%s: %s", stage, report.summary)
    return report.to_json()


def finish(settings: Settings, run: Json, reports: list[Json], failure: list[str] | None) -> None:
    from lakehouse.pipeline import chain

    done = [StageReport.from_json(report) for report in reports]
    chain.finish(settings, Run.from_json(run), done, Failure(*failure) if failure else None)


def writeback(settings: Settings) -> int | None:
    """The rows written, or None if write-back is off."""
    if settings.writeback is None:
        return None
    from lakehouse.pipeline.writeback import write_back

    return write_back(settings)


def maintenance(settings: Settings) -> None:
    from lakehouse.upkeep.maintenance import maintain

    log.info("%s", maintain(settings))


def deadman(settings: Settings) -> None:
    from lakehouse.alerting.deadman import check

    log.info("%s", check(settings))


def alert(settings: Settings, about: str, cause: str) -> None:
    """`about` is writeback or maintenance."""
    import_module(f"lakehouse.{about}").alert(settings, cause)
