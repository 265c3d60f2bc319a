"""The five stages, as the command line and the DAG both call them. Each imports only what it needs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from lakehouse.config.settings import Settings
from lakehouse.pipeline.runs import Run, StageReport


def offload(settings: Settings, run: Run, tables: Sequence[str] | None = None) -> StageReport:
    from lakehouse.pipeline.stages.offloading import offload_days

    return _timed(lambda: offload_days(settings, run, tables))


def gate(settings: Settings, run: Run) -> StageReport:
    """A refusal is reported and alerted, not raised: it must hold back no other day."""
    from lakehouse.pipeline.stages.gating import gate_days

    return _timed(lambda: gate_days(settings, run))


def transform(settings: Settings, run: Run) -> StageReport:
    from lakehouse.pipeline.stages.building import transform_days

    return _timed(lambda: transform_days(settings, run))


def publish(settings: Settings, run: Run) -> StageReport:
    from lakehouse.pipeline.stages.building import publish_days

    return _timed(lambda: publish_days(settings, run))


def heartbeat(settings: Settings, run: Run) -> StageReport:
    """Only a run that takes in the newest closed day, and finds it admitted, is the day's success."""
    from gate.ledger import read_ledger
    from lakehouse.alerting.heartbeat import write_heartbeat

    result = read_ledger(settings.store).get(run.last)
    if (run.started_at.date() - run.last).days > 1 or result is None or not result.admitted:
        return StageReport("heartbeat")
    write_heartbeat(settings.store, run.last, run.id)
    return StageReport("heartbeat", days=(run.last,))


def _timed(stage: Callable[[], StageReport]) -> StageReport:
    started = time.monotonic()
    return replace(stage(), seconds=round(time.monotonic() - started, 3))
