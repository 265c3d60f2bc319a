"""Adapters for released functions whose work has moved. `elt.compat.moved` gives them their old names."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date
from typing import Any

from elt.offload.tables import OffloadResult, Scope
from elt.postgres import Session
from elt.specs import SPECS, TableSpec
from gate.ledger import GateResult, read_ledger
from lakehouse.config.settings import Settings
from lakehouse.pipeline import ending, policy, runner
from lakehouse.pipeline.runs import Failure, Run, StageReport
from lakehouse.pipeline.stages.offloading import offload_scope
from lakehouse.pipeline.writeback import write_back


def offload(settings: Settings, run: Run, tables: Sequence[str] | None = None) -> StageReport:
    return _run_step(settings, run, "offload", tables)


def _stage(step: str) -> Callable[[Settings, Run], StageReport]:
    return lambda settings, run: _run_step(settings, run, step)


gate, transform, publish, heartbeat = map(_stage, ("gate", "transform", "publish", "heartbeat"))


def _run_step(settings: Settings, run: Run, step: str, tables: Sequence[str] | None = None) -> StageReport:
    result = runner.execute_step(settings, run, policy.options_for(run.command), step, tables)
    if result.failed_tables:
        raise next(iter(result.failed_tables.values()))
    assert result.report
    return result.report


def take(
    settings: Settings, session: Session, scope: Scope, specs: Sequence[TableSpec] = SPECS
) -> OffloadResult:
    result = OffloadResult()
    offload_scope(settings, session, scope, specs, result)
    if result.failed:
        raise next(iter(result.failed.values()))
    return result


def judge_days(
    settings: Settings, chosen: Collection[date], ask_source: bool, mend: bool
) -> dict[date, GateResult]:
    report = runner.judge_with_second_try(settings, policy.RunOptions(("gate",), ask_source, mend), chosen)
    return {day: result for day, result in read_ledger(settings.store).items() if day in report.days}


def finish(
    settings: Settings,
    run: Run,
    reports: Sequence[StageReport],
    failure: Failure | None,
    reach_lake: bool = True,
) -> None:
    if failure:
        ending.alert_failure(settings, run, failure)
    if ending.save_record(settings, run, reports, [failure] if failure else []) and reach_lake:
        ending.copy_to_lake(settings)


def finish_step(
    settings: Settings, run: dict[str, Any], reports: list[dict[str, Any]], failure: list[str] | None
) -> None:
    done = [StageReport.from_json(report) for report in reports]
    finish(settings, Run.from_json(run), done, Failure(*failure) if failure else None)


def writeback_step(settings: Settings) -> int | None:
    return write_back(settings) if settings.writeback else None


def failure_of(outcomes: Iterable[policy.Outcome]) -> tuple[str, str] | None:
    failures = policy.failures_of(outcomes)
    return (failures[0].stage, "\n".join(failure.message for failure in failures)) if failures else None
