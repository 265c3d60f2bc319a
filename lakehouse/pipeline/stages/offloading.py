"""The offload stage: checks the source's identity, saves its rows, and alerts on unexpected changes."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import astuple, replace
from datetime import date

from elt import days
from elt.archive import odd_rows
from elt.archive.layout import APART
from elt.archive.manifest import short_hash
from elt.errors import LakehouseError
from elt.offload.identity import DivergedSourceError, check_history, read_server, record_source
from elt.offload.sync import Event, Notice
from elt.offload.tables import OffloadResult, Scope, offload
from elt.postgres import Session
from elt.specs import SPECS, TableSpec
from elt.storage.views import FolderStore
from gate.ledger import held_days, read_ledger
from gate.results import some_of
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of, source_of, source_session
from lakehouse.pipeline.runs import Run, StageReport, count
from lakehouse.terminal import progress

log = logging.getLogger(__name__)

_NOTICES_SHOWN = 12
# The events that share an alert, its next step, and its section of RUNBOOK.md.
_ALERTS = (
    (
        (Event.VANISHED, Event.REUSED, Event.DIVERGED),
        "Nothing archived is lost. Find out if DBTower was purged, restored or reinstalled.",
        "Vanished or changed rows",
    ),
    (
        (Event.ODD,),
        f"These rows are kept in {odd_rows.FOLDER}/. One that is corrected in DBTower joins its day.",
        "Odd rows",
    ),
    (
        (Event.PURGED,),
        "Only a backup of DBTower still has these rows. Find out why no offload ran in time.",
        "Vanished or changed rows",
    ),
)


def offload_run(settings: Settings, run: Run, specs: Sequence[TableSpec]) -> OffloadResult:
    """The errors of single tables are in the result. Only one that stops them all is raised."""
    held = held_days(read_ledger(settings.store))
    scope = Scope(run.first, run.last, settings.lookback_days, settings.retention_days, held)
    return _offload(settings, [scope], specs)


def offload_again(settings: Settings, chosen: Collection[date]) -> None:
    """Read these days of every table once more. The gate reports whatever is still missing."""
    scopes = [Scope(day, day, settings.lookback_days, settings.retention_days) for day in sorted(chosen)]
    _offload(settings, scopes, SPECS)


def save_apart(settings: Settings, session: Session, specs: Sequence[TableSpec] = SPECS) -> str:
    """Save a source that is not ours in an archive of its own, which no build reads. Returns its folder."""
    folder = f"{APART}/{short_hash(astuple(read_server(session)))}"
    archive = replace(archive_of(settings), store=FolderStore(settings.store, folder))
    scope = Scope(None, days.yesterday(), settings.lookback_days, settings.retention_days)
    offload(archive, session, scope, OffloadResult(), specs)
    return folder


def report(result: OffloadResult) -> StageReport:
    added = +result.added
    parts = [f"{count(added.total(), 'new row')} for {days.describe(added)}"] if added else []
    if not parts and (result.added or not result.registries):
        parts = ["no new rows"]
    parts += [
        f"{table}: {count(rows, 'row')}, {new} new or changed"
        for table, (rows, new) in result.registries.items()
    ]
    return StageReport("offload", days=tuple(sorted(added)), rows_added=added, headline="; ".join(parts))


def damage_error(result: OffloadResult) -> LakehouseError | None:
    damage = [notice.text for notice in result.notices if notice.event is Event.DAMAGED]
    return (
        LakehouseError(f"{some_of(damage, shown=3)}.\nSee 'A damaged archive' in RUNBOOK.md.")
        if damage
        else None
    )


def _offload(settings: Settings, scopes: Sequence[Scope], specs: Sequence[TableSpec]) -> OffloadResult:
    archive, result = archive_of(settings), OffloadResult()
    with source_session(settings) as session:
        try:
            record_source(archive, check_history(archive, session))
        except DivergedSourceError:
            save_apart(settings, session, specs)
            raise
        for scope in scopes:
            offload_scope(settings, session, scope, specs, result)
    return result


def offload_scope(
    settings: Settings, session: Session, scope: Scope, specs: Sequence[TableSpec], result: OffloadResult
) -> None:
    told, extra_session = len(result.notices), source_of(settings).extra_session
    try:
        with progress("offload") as advance:
            offload(archive_of(settings), session, scope, result, specs, advance, extra_session)
    except LakehouseError as error:
        if error not in result.failed.values():
            raise
    finally:
        # The manifests already note these, so no later run would report them.
        _tell(settings, result.notices[told:])


def _tell(settings: Settings, notices: Sequence[Notice]) -> None:
    for notice in notices:
        if notice.event is Event.REPAIRED:
            log.warning("%s", notice.text)
    for events, next_step, runbook in _ALERTS:
        if found := [notice for notice in notices if notice.event in events]:
            from lakehouse.alerting import alerts
            from lakehouse.upkeep import status

            alert = alerts.Alert(
                stage="offload",
                days=tuple(sorted({notice.day for notice in found if notice.day})),
                cause=some_of(list(dict.fromkeys(notice.text for notice in found)), shown=_NOTICES_SHOWN),
                next_step=next_step,
                runbook=runbook,
                hours_left=status.hours_left(settings),
            )
            alerts.send(settings, alert)
