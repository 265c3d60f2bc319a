"""The transform and publish stages. Both take every admitted day that is behind, whatever the range."""

import logging
from collections.abc import Sequence
from datetime import date

from elt.archive.contents import read_instances
from elt.archive.manifest import short_hash
from elt.transform import warehouse
from elt.transform.build import Admitted, StaleError, Transform
from elt.transform.inputs import Coverage, Target
from gate.ledger import read_details, read_ledger
from lakehouse.config.settings import Settings
from lakehouse.config.targets import read_targets
from lakehouse.pipeline.access import archive_of
from lakehouse.pipeline.runs import Run, StageReport
from lakehouse.pipeline.stages.gating import judge_days
from lakehouse.terminal import progress
from publish.lock import locked
from publish.publish import publish

log = logging.getLogger(__name__)

_TRIES_PER_DAY = 3


def transform_days(settings: Settings, run: Run) -> StageReport:
    _warn_of_strangers(settings, read_targets(settings.targets))
    with locked(settings.lake):
        if run.command == "rebuild":
            warehouse.discard(settings.dbt)
        built, refused = _catch_up(settings, run)
    return StageReport("transform", days=built, refused=refused)


def publish_days(settings: Settings, run: Run) -> StageReport:
    with locked(settings.lake) as writer:
        # The lock was let go after the transform, and another run or host may have moved things on.
        _, refused = _catch_up(settings, run)
        state = warehouse.read_state(settings.dbt)
        assert state
        published = publish(writer, settings.dbt.warehouse, state, run.id, run.command == "rebuild")
    days = tuple(sorted(published.days))
    return StageReport("publish", days=days, refused=refused, lake_version=published.version)


def _catch_up(settings: Settings, run: Run) -> tuple[tuple[date, ...], tuple[date, ...]]:
    """The days built, and those that turned out not to be as admitted and were then refused."""
    stale: list[date] = []
    refused: set[date] = set()
    while True:
        try:
            with progress("transform") as report:
                return tuple(_transform(settings).run(report)), tuple(sorted(refused))
        except StaleError as error:
            stale.append(error.day)
            if stale.count(error.day) >= _TRIES_PER_DAY:
                raise
            ask_source = run.command != "rebuild" and settings.source is not None
            if not judge_days(settings, [error.day], ask_source, mend=True)[error.day].admitted:
                refused.add(error.day)


def _transform(settings: Settings) -> Transform:
    ledger = read_ledger(settings.store)
    admitted = {
        day: Admitted(
            each.admitted_content_hash or each.content_hash,
            short_hash([each.samples_hash, each.coverage_hash]),
            each.rows,
            bool(each.admitted_content_hash),
        )
        for day, each in ledger.items()
        if each.admitted or each.admitted_content_hash
    }

    def coverage(day: date) -> Sequence[Coverage]:
        details = read_details(settings.store, day)
        if details is None or details.coverage_hash != ledger[day].coverage_hash:
            raise StaleError(day)
        return details.coverage

    return Transform(archive_of(settings), settings.dbt, admitted, coverage, read_targets(settings.targets))


def _warn_of_strangers(settings: Settings, targets: Sequence[Target]) -> None:
    if named := {target.instance_name for target in targets if target.instance_name is not None}:
        known = {versions[-1].name for versions in read_instances(archive_of(settings)).values()}
        for name in sorted(named - known):
            log.warning(
                "%s sets targets for '%s', but DBTower has no instance of that name", settings.targets, name
            )
