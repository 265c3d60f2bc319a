"""Marks: deploys and other events that people have told us of. A control record holds each month's."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Annotated

from pydantic import NaiveDatetime
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_random

from elt import clock
from elt.errors import UsageError
from elt.names import unknown_name
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import ConflictError, Store

FOLDER = "control/marks"
_SHORTEST_PREFIX = 4


class Mark(Schema):
    """One entry of a month's record. A removal is an entry too, so that the record only grows."""

    id: Annotated[str, stored_as("id")]
    text: Annotated[str, stored_as("text")]
    marked_at: Annotated[NaiveDatetime, stored_as("marked_at")]
    # The values of each filter that chooses its instances. With none it is for the whole fleet.
    scope: Annotated[dict[str, list[str]], stored_as("scope")] = {}
    is_removal: Annotated[bool, stored_as("is_removal")] = False
    operator: Annotated[str, stored_as("operator")]
    # When this entry was written.
    at: Annotated[NaiveDatetime, stored_as("at")]

    @classmethod
    def new(cls, text: str, marked_at: datetime, scope: Mapping[str, Iterable[str]], operator: str) -> "Mark":
        """The id follows from the text, time and scope, so the same mark made twice is one mark."""
        ordered = {name: sorted(set(scope[name])) for name in sorted(scope)}
        digest = sha256(json.dumps([text, marked_at.isoformat(), ordered]).encode()).hexdigest()
        return cls(
            id=f"m{digest[:10]}",
            text=text,
            marked_at=marked_at,
            scope=ordered,
            operator=operator,
            at=clock.now(),
        )

    @property
    def applies_to(self) -> str:
        filters = (f"{name} {' or '.join(values)}" for name, values in self.scope.items())
        return ", ".join(filters) or "the whole fleet"


class MarksRecord(Schema):
    entries: Annotated[list[Mark], stored_as("marks")] = []


def read_marks(store: Store) -> list[Mark]:
    """Those that have not been removed, oldest first."""
    keys = sorted(key for key in store.tags(FOLDER) if key.endswith(".json"))
    stored = (records.load(store, key, MarksRecord) or MarksRecord() for key in keys)
    return _standing(entry for record in stored for entry in record.entries)


def record_mark(store: Store, mark: Mark, same_within: timedelta = timedelta(0)) -> tuple[Mark, bool]:
    """Returns the mark and whether it is new. One with the same text and scope, this near in time, is it."""

    def is_same(other: Mark) -> bool:
        is_near = abs(other.marked_at - mark.marked_at) <= same_within
        return is_near and (other.text, other.scope) == (mark.text, mark.scope)

    twin = _append(store, mark, unless=lambda standing: next(filter(is_same, standing), None))
    return twin or mark, twin is None


def remove_mark(store: Store, mark: Mark, operator: str) -> None:
    removal = mark.model_copy(update={"is_removal": True, "operator": operator, "at": clock.now()})
    _append(store, removal, unless=lambda standing: None)


def find_mark(marks: Sequence[Mark], given: str, applies: Callable[[Mark], bool] | None = None) -> Mark:
    """By its id or the start of that, or else the newest with this text that `applies` accepts."""
    wanted = given.strip().casefold()
    named = [mark for mark in marks if mark.text.casefold() == wanted]
    if not named or any(mark.id == wanted for mark in marks):
        with suppress(LookupError):
            return by_id(marks, given)
        known = (each for mark in marks for each in (mark.id, mark.text))
        raise unknown_name("The storage has no mark", given, known)
    if not (fitting := list(filter(applies, named))):
        raise UsageError(
            f"The mark '{named[-1].text}' is for {named[-1].applies_to}, and not for the chosen instances. "
            f"To use it all the same, give its id: {named[-1].id}."
        )
    return ([mark for mark in fitting if mark.text == given.strip()] or fitting)[-1]


def by_id(marks: Sequence[Mark], given: str) -> Mark:
    """Raises LookupError if no id starts so."""
    wanted = given.strip().lower()
    found = [mark for mark in marks if len(wanted) >= _SHORTEST_PREFIX and mark.id.startswith(wanted)]
    if len(found) > 1:
        raise UsageError(f"Several marks start with {wanted}: {', '.join(mark.id for mark in found[:5])}.")
    return found[0]


# A release can start a CI job for every service at once, and one of them wins each round.
@retry(
    retry=retry_if_exception_type(ConflictError),
    stop=stop_after_delay(120),
    wait=wait_random(0, 1),
    reraise=True,
)
def _append(store: Store, entry: Mark, unless: Callable[[list[Mark]], Mark | None]) -> Mark | None:
    """Add the entry, unless that function finds a reason among the month's marks. Returns that mark."""
    found = None

    def change(record: MarksRecord) -> None:
        nonlocal found
        if (found := unless(_standing(record.entries))) is None:
            # Another host's clock may be ahead, and the latest entry of a mark is the one that counts.
            later = (each.at + timedelta(microseconds=1) for each in record.entries if each.id == entry.id)
            record.entries.append(entry.model_copy(update={"at": max([entry.at, *later])}))

    records.update(store, f"{FOLDER}/{entry.marked_at:%Y-%m}.json", MarksRecord, change)
    return found


def _standing(entries: Iterable[Mark]) -> list[Mark]:
    latest = {entry.id: entry for entry in sorted(entries, key=lambda entry: entry.at)}
    kept = (entry for entry in latest.values() if not entry.is_removal)
    return sorted(kept, key=lambda mark: (mark.marked_at, mark.id))
