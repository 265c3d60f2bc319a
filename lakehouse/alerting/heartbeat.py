"""The record of the last daily success, which the deadman watches."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated

from elt import clock, days
from elt.errors import LakehouseError
from elt.storage import records
from elt.storage.records import DamagedRecordError, Schema, stored_as
from elt.storage.store import Store

KEY = "control/heartbeat.json"


@dataclass(frozen=True)
class Heartbeat:
    day: date
    run_id: str
    at: datetime


class _HeartbeatRecord(Schema):
    day: Annotated[date, stored_as("day")]
    run_id: Annotated[str, stored_as("run_id")]
    at: Annotated[datetime, stored_as("at")]


def write_heartbeat(store: Store, day: date, run_id: str) -> None:
    """Record that `day` is published. A backfill of an older day leaves the record as it is."""
    with suppress(DamagedRecordError):
        last = records.load(store, KEY, _HeartbeatRecord)
        # A day in the future was written by a wrong clock, and must not block the real ones.
        if last and day < last.day <= days.yesterday():
            return
    records.save(store, KEY, _HeartbeatRecord(day=day, run_id=run_id, at=clock.now()))


def read_heartbeat(store: Store) -> Heartbeat | None:
    try:
        record = records.load(store, KEY, _HeartbeatRecord)
    except DamagedRecordError as error:
        raise LakehouseError(
            f"The control record {KEY} is damaged. The next good run replaces it."
        ) from error
    return Heartbeat(record.day, record.run_id, record.at.replace(tzinfo=None)) if record else None
