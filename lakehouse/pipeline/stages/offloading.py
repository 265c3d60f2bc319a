"""The offload stage, and its word on what it found amiss."""

import logging
from collections.abc import Sequence

from elt.errors import LakehouseError
from elt.offload.sync import Event, Notice
from elt.offload.tables import OffloadResult, Scope, offload
from elt.postgres import Session
from elt.specs import BY_NAME, SPECS, TableSpec
from gate.ledger import held_days, read_ledger
from gate.results import some_of
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of, source_of, source_session
from lakehouse.pipeline.runs import Run, StageReport
from lakehouse.terminal import progress

log = logging.getLogger(__name__)


def offload_days(settings: Settings, run: Run, tables: Sequence[str] | None) -> StageReport:
    held = held_days(read_ledger(settings.store))
    scope = Scope(run.first, run.last, settings.lookback_days, settings.retention_days, held)
    specs = SPECS if tables is None else [BY_NAME[name] for name in tables]
    with source_session(settings) as session:
        result = take(settings, session, scope, specs)
    damage = [notice.text for notice in result.notices if notice.event is Event.DAMAGED]
    # In a whole run the gate holds the damaged days, and the others go on.
    if damage and run.command == "offload":
        raise LakehouseError(f"{some_of(damage, shown=3)}.\nSee 'A damaged archive' in RUNBOOK.md.")
    added = +result.added
    return StageReport("offload", days=tuple(sorted(added)), rows_added=added)


def take(
    settings: Settings, session: Session, scope: Scope, specs: Sequence[TableSpec] = SPECS
) -> OffloadResult:
    result = OffloadResult()
    try:
        with progress("offload") as report:
            extra = source_of(settings).extra_session
            offload(archive_of(settings), session, scope, result, specs, report, extra)
    finally:
        # The manifests already note these, so no later run would tell of them.
        _tell(settings, result.notices)
    return result


def _tell(settings: Settings, notices: Sequence[Notice]) -> None:
    for notice in notices:
        if notice.event is Event.REPAIRED:
            log.warning("%s", notice.text)
    if strange := [
        notice for notice in notices if notice.event in (Event.VANISHED, Event.REUSED, Event.DIVERGED)
    ]:
        from lakehouse.alerting import alerts
        from lakehouse.upkeep import status

        alert = alerts.Alert(
            stage="offload",
            days=tuple(sorted({notice.day for notice in strange if notice.day})),
            cause=some_of([notice.text for notice in strange], shown=5),
            next_step="Nothing archived is lost. Find out if DBTower was purged, restored or reinstalled.",
            runbook="Vanished or changed rows",
            hours_left=status.hours_left(settings),
        )
        alerts.send(settings, alert)
