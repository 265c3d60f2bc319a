"""The facts in the storage: planning pieces of work, building one, and removing unused files."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from elt.archive.manifest import short_hash
from elt.storage.store import ErasableStore
from elt.transform import derived, kept_days
from elt.transform.admitted import Admitted, AdmittedDays, StaleError
from elt.transform.inputs import Coverage
from elt.transform.pieces import Piece, Pieces
from gate.holds import Holds
from gate.ledger import read_details, read_ledger
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of
from lakehouse.pipeline.runs import StageReport

log = logging.getLogger(__name__)


def plan_pieces(settings: Settings) -> list[Piece]:
    try:
        return _pieces(settings).plan(settings.piece_rows)
    except StaleError as error:
        log.warning("%s has changed since the gate admitted it, so the work is not shared out.", error.day)
        return []


def build_piece(settings: Settings, piece: Piece) -> StageReport:
    try:
        built = _pieces(settings).build(piece)
    except StaleError as error:
        return StageReport("transform", headline=f"{error.day} has changed, and is left to the publish")
    done = "built" if built else "stored already"
    return StageReport("transform", days=tuple(built), headline=f"the facts of {piece.name} are {done}")


def remove_unused(settings: Settings) -> int:
    """Returns how many files were removed."""
    store = facts_store(settings)
    if not store.tags(derived.FOLDER):
        return 0
    pieces = _pieces(settings)
    kept = {day: built.facts_key for day, built in kept_days.read(store, pieces.admitted, {}).items()}
    current = pieces.stored()
    unused = set(current.unused()).intersection(replace(current, days=kept).unused())
    derived.remove(store, unused)
    return len(unused)


def remove_all(settings: Settings) -> None:
    store = facts_store(settings)
    derived.remove(store, store.tags(derived.FOLDER))


def facts_store(settings: Settings) -> ErasableStore:
    assert isinstance(settings.store, ErasableStore)
    return settings.store


def admitted_days(settings: Settings) -> AdmittedDays:
    ledger, holds = read_ledger(settings.store), Holds(settings.store)
    admitted = {
        day: Admitted(
            content_hash=ledger[day].content_hash,
            samples_and_coverage_hash=short_hash([ledger[day].samples_hash, ledger[day].coverage_hash]),
            rows=ledger[day].rows,
            frozen=not ledger[day].admitted,
            held_instances=holds.instances_on(day),
        )
        for day in ledger.keys() - holds.whole_days
    }

    def coverage(day: date) -> Sequence[Coverage]:
        details = read_details(settings.store, day)
        if details is None or details.coverage_hash != ledger[day].coverage_hash:
            raise StaleError(day)
        return details.coverage

    return AdmittedDays(archive_of(settings), admitted, coverage)


def _pieces(settings: Settings) -> Pieces:
    return Pieces(admitted_days(settings), settings.dbt, facts_store(settings))
