"""Recording, listing and removing marks. It needs the storage, and neither the source nor the lake."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from elt import clock
from elt.archive.contents import read_instance_rows
from elt.archive.objects import Archive
from elt.errors import LakehouseError, UsageError
from elt.marks import Mark, by_id, read_marks, record_mark, remove_mark
from elt.names import unknown_name
from elt.postgres import Session
from elt.storage.store import url
from lakehouse.config.settings import Settings
from lakehouse.redaction import redact
from lakehouse.upkeep.record import operator_name
from publish.selection import COLUMNS, NO_LABEL, Instance, Selection, applies_to

log = logging.getLogger(__name__)

LONGEST_TEXT = 500
# A CI job that is tried again has no other way to say that it means the same event.
RETRY_WINDOW = timedelta(minutes=10)
_FURTHEST_AHEAD = timedelta(days=1)
_SOURCE_TIMEOUT_SECONDS = 10
# Each filter's column in DBTower's database_instance.
_SOURCE_COLUMNS = {**COLUMNS, "instance": "name", "engine": "type"}


@dataclass(frozen=True)
class Listed:
    mark: Mark
    # The archived instances that its filters choose today.
    instances: int


def record(
    settings: Settings, text: str, at: datetime | None, selection: Selection, allow_unknown: bool
) -> tuple[Mark, bool]:
    """Returns the mark, and whether it is new."""
    words = redact(" ".join(text.split())).encode(errors="replace").decode()
    if not words:
        raise UsageError('The mark\'s text is empty. Say what happened, as in "release 4.2".')
    if len(words) > LONGEST_TEXT:
        raise UsageError(f"The mark's text has {len(words):,} characters. Cut it to {LONGEST_TEXT}.")
    if at and at > clock.now() + _FURTHEST_AHEAD:
        raise UsageError("--at is over a day from now. Mark an event once it has happened.")
    scope = _scope(settings, selection, allow_unknown)
    mark = Mark.new(words, at or clock.now().replace(microsecond=0), scope, operator_name())
    return record_mark(settings.store, mark, same_within=timedelta(0) if at else RETRY_WINDOW)


def remove(settings: Settings, given: Sequence[str]) -> list[Mark]:
    """All of them, or none if one is unknown."""
    marks, found = read_marks(settings.store), {}
    for each in given:
        try:
            mark = by_id(marks, each)
        except LookupError:
            named = [mark.id for mark in marks if mark.text == each]
            raise unknown_name(
                "The storage has no mark with the id", each, named or (m.id for m in marks)
            ) from None
        found[mark.id] = mark
    for mark in found.values():
        remove_mark(settings.store, mark, operator_name())
    return list(found.values())


def list_marks(settings: Settings, selection: Selection) -> list[Listed]:
    """Those that apply to a chosen instance, or that were made with these very filters. Oldest first."""
    marks, archived = read_marks(settings.store), _archived(settings)
    scopes = {mark.applies_to: mark.scope for mark in marks}
    reached = {
        words: [each for each in archived if applies_to(scope, each)] for words, scope in scopes.items()
    }
    kept = set(scopes)
    if selection:
        kept = {words for words, scope in scopes.items() if _names_all(scope, selection)}
        try:
            chosen = set(selection.among(archived, "The archive").ids)
        except UsageError:
            if not kept:
                raise
        else:
            kept |= {words for words, found in reached.items() if chosen & {each.id for each in found}}
    return [
        Listed(mark, len({each.name for each in reached[mark.applies_to]}))
        for mark in marks
        if mark.applies_to in kept
    ]


def _names_all(scope: Mapping[str, Sequence[str]], selection: Selection) -> bool:
    return all(
        {value.casefold() for value in values} & {value.casefold() for value in scope.get(name, ())}
        for name, values in selection.given.items()
    )


def _scope(settings: Settings, selection: Selection, allow_unknown: bool) -> dict[str, list[str]]:
    """The filters as DBTower spells them. A mistyped one is refused, since its mark would show nowhere."""
    as_typed = {
        name: [value.strip().encode(errors="replace").decode() for value in values]
        for name, values in selection.given.items()
    }
    if not settings.store.tags("raw/database_instance"):
        log.warning(
            "%s has no archive yet, so no name was checked. If the pipeline uses another storage, "
            "set LAKEHOUSE_STORAGE_URL to it, and mark again.",
            url(settings.storage),
        )
        return as_typed
    if not selection:
        return as_typed
    try:
        known = _archived(settings)
    except LakehouseError as error:
        log.warning("No name was checked. %s", error)
        return as_typed
    try:
        return _spelled(selection, known)
    except UsageError:
        known += _in_source(settings)
    try:
        return _spelled(selection, known)
    except UsageError as error:
        if not allow_unknown:
            raise UsageError(f"{error} If it is new in DBTower, add --allow-unknown.") from None
        log.warning("%s The mark will apply once it is archived.", error)
    return as_typed


def _spelled(selection: Selection, known: Sequence[Instance]) -> dict[str, list[str]]:
    chosen = selection.among(known, "The archive")
    if not chosen.instances:
        raise UsageError(f"No instance has {chosen}.")
    return {name: [value or NO_LABEL for value in values] for name, values in chosen.values.items()}


def _archived(settings: Settings) -> list[Instance]:
    # A CI job's folder is left clean, and a repair of the archive is left to the pipeline.
    with TemporaryDirectory(prefix="lakehouse-") as folder:
        rows = read_instance_rows(Archive(settings.store, Path(folder)).read_only())
    return [_instance(row) for row in {(row["id"], row["name"]): row for row in rows}.values()]


def _in_source(settings: Settings) -> list[Instance]:
    """An instance that was registered today is not archived yet. Empty if the source is not at hand."""
    if settings.source is None:
        return []
    try:
        with Session(settings.source, "source", _SOURCE_TIMEOUT_SECONDS) as session:
            rows = session.execute(f"select id, {', '.join(_SOURCE_COLUMNS.values())} from database_instance")
    except LakehouseError as error:
        log.debug("The source's instances were not read: %s", error)
        return []
    return [_instance(dict(zip(("id", *_SOURCE_COLUMNS.values()), row, strict=True))) for row in rows]


def _instance(row: Mapping[str, Any]) -> Instance:
    values = {name: (row[column] or "").strip(" ") or None for name, column in _SOURCE_COLUMNS.items()}
    return Instance(row["id"], row["id"], bool(row.get("is_deleted")), values)
