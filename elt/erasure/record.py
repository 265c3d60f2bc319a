"""The record of erasures: who, when, why and how many rows, and salted digests in place of the text.

The storage, each home and the backup have a copy, and an erasure that any of them knows of counts.
"""

import logging
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from elt.archive.manifest import short_hash
from elt.erasure.texts import Eraser, Trace
from elt.storage import records
from elt.storage.directory import DirectoryStore
from elt.storage.records import DamagedRecordError, Schema, stored_as
from elt.storage.store import Store

log = logging.getLogger(__name__)

KEY = "control/erasures.json"
# It speaks only of the store that it is in, so it is neither backed up nor restored.
APPLIED_KEY = "control/erased.json"
AreaName = Literal["archive", "lake", "home"]


class Erasure(Schema):
    at: Annotated[datetime, stored_as("at")]
    operator: Annotated[str, stored_as("operator")]
    reason: Annotated[str, stored_as("reason")]
    # The archived rows that held the text.
    rows: Annotated[int, stored_as("rows")]
    salt: Annotated[str, stored_as("salt")]
    traces: Annotated[list[Trace], stored_as("traces")]


class Erasures(Schema):
    by_id: Annotated[dict[str, Erasure], stored_as("erasures")] = {}
    # By id: when the last search found the text gone.
    finished: Annotated[dict[str, datetime], stored_as("finished")] = {}

    @property
    def eraser(self) -> Eraser:
        return Eraser((each.salt, each.traces) for each in self.by_id.values())

    @property
    def unfinished(self) -> dict[str, Erasure]:
        return {id_: each for id_, each in self.by_id.items() if id_ not in self.finished}

    @property
    def stamp(self) -> str:
        return short_hash(sorted(self.by_id)) if self.by_id else ""

    def add(self, other: "Erasures") -> None:
        self.by_id, self.finished = other.by_id | self.by_id, other.finished | self.finished


class _Applied(Schema):
    is_rebuildable = True

    # The stamp of the erasures that all of an area has been cleared of.
    stamps: Annotated[dict[str, str], stored_as("areas")] = {}


def home_store(home: Path) -> Store:
    return DirectoryStore(home)


def known_erasures(storage: Store, home: Path) -> Erasures:
    return read_erasures([storage, home_store(home)])


def read_erasures(stores: Iterable[Store]) -> Erasures:
    """A damaged copy is passed over, since it must not stop the offload."""
    found = Erasures()
    for store in stores:
        try:
            found.add(records.load(store, KEY, Erasures) or Erasures())
        except DamagedRecordError:
            log.warning("A copy of %s is damaged. See 'Erase a text' in RUNBOOK.md.", KEY)
    return found


def save_erasures(stores: Iterable[Store], erasures: Erasures) -> None:
    """Add them to each store's copy. A damaged copy is replaced."""
    for store in stores if erasures.by_id else ():
        try:
            records.update(store, KEY, Erasures, lambda record: record.add(erasures))
        except DamagedRecordError:
            records.save(store, KEY, erasures)


def applied_stamp(store: Store, area: AreaName) -> str:
    return (records.load(store, APPLIED_KEY, _Applied) or _Applied()).stamps.get(area, "")


def note_applied(store: Store, area: AreaName, stamp: str) -> None:
    records.update(store, APPLIED_KEY, _Applied, lambda record: record.stamps.update({area: stamp}))
