"""Runs one step of the chain, with its second tries.

Data moves only forward, so a stage that finds its input stale or damaged raises or reports that. This module
then repeats the earlier stage. Each stage is imported when it is needed, since a DAG task runs only one.
"""

import logging
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING

from elt.errors import LakehouseError
from elt.specs import BY_NAME, SPECS
from lakehouse.config.settings import Settings
from lakehouse.failures import classify
from lakehouse.pipeline.policy import RunOptions
from lakehouse.pipeline.runs import Run, StageReport

if TYPE_CHECKING:
    from elt.archive.contents import Indexes
    from publish.lock import Writer

log = logging.getLogger(__name__)

_TRIES_PER_DAY = 3


@dataclass(frozen=True)
class StepResult:
    # None if the step is switched off, or no table could be offloaded.
    report: StageReport | None
    # The offload's errors, by table.
    failed_tables: Mapping[str, LakehouseError] = field(default_factory=dict)


def execute_step(
    settings: Settings, run: Run, options: RunOptions, step: str, tables: Sequence[str] | None = None
) -> StepResult:
    from lakehouse.pipeline.access import erasure_lock

    started = time.monotonic()
    with erasure_lock(settings):
        result = (
            _offload(settings, run, options, tables)
            if step == "offload"
            else StepResult(_later_step(settings, run, options, step))
        )
    seconds = round(time.monotonic() - started, 3)
    return replace(result, report=result.report and replace(result.report, seconds=seconds))


def check_settings(settings: Settings, options: RunOptions) -> None:
    """Raise for any setting that the steps after the offload cannot work with."""
    from lakehouse.config.targets import read_targets

    settings.require_valid()
    if {"transform", "publish"} & set(options.steps):
        read_targets(settings.targets)


def _offload(settings: Settings, run: Run, options: RunOptions, tables: Sequence[str] | None) -> StepResult:
    from lakehouse.pipeline.stages import offloading
    from lakehouse.upkeep.erase import keeping

    specs = SPECS if tables is None else [BY_NAME[name] for name in tables]
    # Without the archive's past, the offload could not tell which source it is reading.
    _repair(settings, None, only_if_behind=True)
    with keeping.offloading(settings):
        result = offloading.offload_run(settings, run, specs)
    # If a gate follows, it holds the damaged days and lets the others go on.
    if "gate" not in options.steps and (damage := offloading.damage_error(result)):
        raise damage
    return StepResult(offloading.report(result) if len(result.failed) < len(specs) else None, result.failed)


def _later_step(settings: Settings, run: Run, options: RunOptions, step: str) -> StageReport | None:
    from lakehouse.pipeline.stages import closing

    if step == "backup":
        return _back_up(settings)
    if step in ("heartbeat", "writeback"):
        return closing.heartbeat(settings, run) if step == "heartbeat" else closing.writeback(settings)
    check_settings(settings, options)
    if step == "gate":
        return _gate(settings, run, options)
    from elt.transform import warehouse
    from lakehouse.pipeline.stages import building
    from lakehouse.upkeep.erase import keeping
    from publish.lock import locked

    # Without a source, a stale day is judged against its manifests alone.
    options = replace(options, asks_source=options.asks_source and settings.source is not None)
    with locked(settings.lake) as writer:
        keeping.catch_up(settings, writer)
        # Once a run: with workers, the transform may be only pieces.
        if step == "publish" or "publish" not in options.steps:
            building.warn_of_unknown_instances(settings)
        if step == "publish":
            return _publish(settings, run, options, writer)
        if options.from_scratch:
            warehouse.discard(settings.dbt)
        return _transform(settings, options)


def _gate(settings: Settings, run: Run, options: RunOptions) -> StageReport:
    from lakehouse.pipeline.access import archive_of
    from lakehouse.pipeline.stages import gating

    if options.from_scratch:
        _repair(settings, None, only_if_behind=True)
    with gating.gate_lock(settings):
        indexes = archive_of(settings).indexes(all_objects=options.from_scratch and run.first is None)
        chosen = gating.choose_days(settings, run, indexes, options.from_scratch)
        return _judge(settings, options, chosen, indexes)


def judge_with_second_try(settings: Settings, options: RunOptions, chosen: Collection[date]) -> StageReport:
    from lakehouse.pipeline.stages import gating

    with gating.gate_lock(settings):
        return _judge(settings, options, chosen)


def _judge(
    settings: Settings, options: RunOptions, chosen: Collection[date], indexes: "Indexes | None" = None
) -> StageReport:
    """The caller holds the gate's lock."""
    from elt.archive.objects import DamageError
    from lakehouse.pipeline.stages import gating, offloading

    try:
        judged = gating.examine_days(settings, chosen, options.asks_source, indexes)
    except DamageError:
        # Of a registry, which every day needs.
        if not (options.tries_again and _repair(settings, ())):
            raise
        judged = gating.examine_days(settings, chosen, options.asks_source)
    if options.tries_again and (again := {day for day, each in judged.items() if each.needs_offload}):
        if damaged := {day for day in again if judged[day].damaged}:
            _repair(settings, damaged)
        if options.asks_source:
            # A row that arrives between the offload and the gate is no reason to hold its day.
            offloading.offload_again(settings, again)
        judged |= gating.examine_days(settings, again, options.asks_source)
    return gating.record_days(settings, chosen, judged)


def _transform(settings: Settings, options: RunOptions) -> StageReport:
    """A day that has changed since the gate admitted it is judged again."""
    from elt.transform.build import StaleError
    from lakehouse.pipeline.stages import building

    stale: list[date] = []
    refused: set[date] = set()
    while True:
        try:
            return replace(building.build_warehouse(settings), refused=tuple(sorted(refused)))
        except StaleError as error:
            stale.append(error.day)
            if stale.count(error.day) >= _TRIES_PER_DAY:
                raise
            refused.update(judge_with_second_try(settings, options, [error.day]).refused)


def _publish(settings: Settings, run: Run, options: RunOptions, writer: "Writer") -> StageReport:
    from lakehouse.pipeline.access import archive_of
    from lakehouse.pipeline.stages import building
    from publish.loss_guard import LossError

    def attempt() -> StageReport:
        # The lock was released after the transform, and another run or host may have admitted more since.
        built = _transform(settings, options)
        refused.update(built.refused)
        if built.days:
            log.info("Built before publishing: %s", built.headline)
        report = building.publish_warehouse(settings, writer, run.id, options.from_scratch)
        return replace(report, refused=tuple(sorted(refused)))

    refused: set[date] = set()
    try:
        try:
            return attempt()
        except building.HoldRecoveredError:
            return attempt()
    except LossError as error:
        # Look for the days in the backup, and among objects that the control records have lost track of.
        _repair(settings, None)
        archive_of(settings).indexes(all_objects=True)
        judge_with_second_try(
            settings, replace(options, asks_source=False), _days_found(settings, error.days)
        )
        return attempt()


def _back_up(settings: Settings) -> StageReport | None:
    """If the backup holds rows that the storage lacks, they are restored first."""
    from elt.archive.backup.outcome import StorageBehindError
    from lakehouse.pipeline.stages import closing

    try:
        return closing.backup(settings)
    except StorageBehindError:
        if not _repair(settings, None):
            raise
        return closing.backup(settings)


def _days_found(settings: Settings, lost: Collection[date]) -> set[date]:
    """The days worth judging after a search: those that were found, and any others that have changed."""
    from gate.judge import unjudged_days
    from gate.ledger import read_ledger
    from lakehouse.pipeline.access import archive_of

    indexes = archive_of(settings).indexes()
    found = {day for day in lost if any(index.day(day).content_hash for index in indexes.values())}
    return found | unjudged_days(indexes, read_ledger(settings.store))


def _repair(settings: Settings, chosen: Collection[date] | None, only_if_behind: bool = False) -> bool:
    """Restore what is damaged from the backup, if one is set. A failure here stops nothing."""
    from lakehouse.upkeep import backup

    try:
        if not backup.is_configured(settings) or (only_if_behind and not backup.storage_is_behind(settings)):
            return False
        if (done := backup.repair(settings, chosen)).repaired:
            log.warning("The archive was repaired from the backup. %s", done)
            return True
    except Exception as error:
        log.warning("The backup cannot be used for repairs. %s", classify(error))
    return False
