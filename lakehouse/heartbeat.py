"""The record of the last daily success, which the deadman watches."""

from dataclasses import asdict, dataclass
from datetime import date, datetime

from elt import days
from elt.errors import LakehouseError
from elt.records import Record, read_record, update_record
from elt.store import Store

KEY = "control/heartbeat.json"


@dataclass(frozen=True)
class Heartbeat:
    day: date
    run_id: str
    at: datetime


def write_heartbeat(store: Store, day: date, run_id: str) -> None:
    """Record that `day` is published. A backfill of an older day leaves the record as it is."""

    def beat(record: Record) -> Record:
        # A day in the future was written by a wrong clock, and must not block the real ones.
        if day.isoformat() < str(record.get("day", "")) <= days.yesterday().isoformat():
            return record
        return asdict(Heartbeat(day, run_id, days.now()))

    update_record(store, KEY, beat)


def read_heartbeat(store: Store) -> Heartbeat | None:
    record = read_record(store, KEY)
    if record is None:
        return None
    try:
        at = datetime.fromisoformat(record["at"]).replace(tzinfo=None)
        return Heartbeat(date.fromisoformat(record["day"]), str(record["run_id"]), at)
    except (KeyError, TypeError, ValueError) as error:
        raise LakehouseError(
            f"The control record {KEY} is damaged. The next good run replaces it."
        ) from error
