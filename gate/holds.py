"""Holds: an operator takes a day, or one instance's day, out of the build until it is accepted again."""

from collections.abc import Iterable
from datetime import date, datetime
from pathlib import PurePosixPath
from typing import Annotated

from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store

_FOLDER = "control/holds"


class Hold(Schema):
    """One entry of a day's record. A release is an entry too, so that the record only grows."""

    # The source's id. None means the whole day.
    instance_id: Annotated[int | None, stored_as("instance_id")] = None
    instance_name: Annotated[str | None, stored_as("instance_name")] = None
    is_release: Annotated[bool, stored_as("is_release")] = False
    reason: Annotated[str, stored_as("reason")]
    operator: Annotated[str, stored_as("operator")]
    at: Annotated[datetime, stored_as("at")]

    def __str__(self) -> str:
        what = f"{self.instance_name} is held" if self.instance_name else "held"
        return f"{what} by {self.operator}: {self.reason}"


class _HoldsRecord(Schema):
    entries: Annotated[list[Hold], stored_as("holds")] = []


class Holds:
    """The holds that are in force, by day."""

    def __init__(self, store: Store) -> None:
        self.by_day: dict[date, list[Hold]] = {}
        self._newest: dict[tuple[date, int | None], datetime] = {}
        for key in sorted(key for key in store.tags(_FOLDER) if key.endswith(".json")):
            record = records.load(store, key, _HoldsRecord) or _HoldsRecord()
            latest = {
                entry.instance_id: entry for entry in sorted(record.entries, key=lambda entry: entry.at)
            }
            day = date.fromisoformat(PurePosixPath(key).stem)
            self._newest |= {(day, entry.instance_id): entry.at for entry in latest.values()}
            if in_force := [entry for entry in latest.values() if not entry.is_release]:
                self.by_day[day] = in_force

    def knows(self, day: date, hold: Hold) -> bool:
        """Whether the records have this hold, or a later entry that replaces or lifts it."""
        return self._newest.get((day, hold.instance_id), datetime.min) >= hold.at

    @property
    def whole_days(self) -> set[date]:
        return {day for day, holds in self.by_day.items() if any(hold.instance_id is None for hold in holds)}

    def instances_on(self, day: date) -> frozenset[int]:
        return frozenset(
            hold.instance_id for hold in self.by_day.get(day, ()) if hold.instance_id is not None
        )

    def describe(self, day: date) -> str:
        return "; ".join(map(str, self.by_day.get(day, ())))


def record_holds(store: Store, day: date, entries: Iterable[Hold]) -> None:
    new = list(entries)
    records.update(store, f"{_FOLDER}/{day}.json", _HoldsRecord, lambda record: record.entries.extend(new))
