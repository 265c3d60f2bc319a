"""Acknowledgements: an operator takes an episode of a finding off the work list."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Annotated, Any

from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store

KEY = "control/findings/acknowledgements.json"
# The columns of mart_finding_history that come from an acknowledgement, each with its field.
COLUMNS = {
    "ack_reason": "reason",
    "acked_by": "operator",
    "acked_at": "at",
    "ack_until_dt": "until",
    "ack_score": "score",
}


class Ack(Schema):
    """One entry of the record. An undo is an entry too, so that the record only grows."""

    # The episode's key.
    episode: Annotated[str, stored_as("episode")]
    is_undo: Annotated[bool, stored_as("is_undo")] = False
    reason: Annotated[str, stored_as("reason")]
    until: Annotated[date | None, stored_as("until")] = None
    # How bad the finding was, so that a build can tell when it is worse.
    score: Annotated[float, stored_as("score")]
    operator: Annotated[str, stored_as("operator")]
    at: Annotated[datetime, stored_as("at")]


class AcksRecord(Schema):
    entries: Annotated[list[Ack], stored_as("acknowledgements")] = []


def read_acks(store: Store) -> dict[str, Ack]:
    """Each episode's latest entry."""
    record = records.load(store, KEY, AcksRecord) or AcksRecord()
    return {entry.episode: entry for entry in sorted(record.entries, key=lambda entry: entry.at)}


def record_acks(store: Store, entries: Iterable[Ack]) -> None:
    if new := list(entries):
        records.update(store, KEY, AcksRecord, lambda record: record.entries.extend(new))


def ack_columns(latest: Ack | None) -> dict[str, Any]:
    if latest is None or latest.is_undo:
        return dict.fromkeys(COLUMNS)
    return {column: getattr(latest, field) for column, field in COLUMNS.items()}
