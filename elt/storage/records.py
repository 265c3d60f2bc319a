"""Control records: small JSON objects in the store, each with a format version and a declared schema.

A schema is a pydantic model. Each field's stored name is written out with `stored_as`, so renaming a field
in Python does not change the format.
"""

import json
import logging
import operator
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random

from elt.errors import FormatError, LakehouseError
from elt.storage.store import ConflictError, Store

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
Record = dict[str, Any]

redo_on_conflict = retry(
    retry=retry_if_exception_type(ConflictError),
    stop=stop_after_attempt(20),
    wait=wait_random(0, 0.1),
    reraise=True,
)


class Schema(BaseModel):
    """The base of every control record's model."""

    # Schemas are compiled at first use, since a command needs only a few of them.
    model_config = ConfigDict(extra="forbid", validate_by_name=True, defer_build=True)
    # Whether a field that has its default value is left out of the stored JSON.
    omits_defaults: ClassVar[bool] = False
    # Whether it can be worked out again from the objects. A damaged one then counts as a lost one.
    is_rebuildable: ClassVar[bool] = False


S = TypeVar("S", bound=Schema)


class DamagedRecordError(LakehouseError):
    """A control record is not JSON, or does not fit its schema."""

    def __init__(self, key: str) -> None:
        super().__init__(f"The control record {key} is damaged. See 'A damaged archive' in RUNBOOK.md.")
        self.key = key


def stored_as(name: str, only_if_set: bool = False) -> Any:
    """A field's name in the stored JSON, for use in `Annotated`. A released name never changes.

    A field that is added to a released record is stored `only_if_set`, since older releases do not know it.
    """
    return Field(alias=name, exclude_if=operator.not_ if only_if_set else None)


def load(store: Store, key: str, schema: type[S]) -> S | None:
    return _parse(key, store.read(key), schema)


def save(store: Store, key: str, record: Schema) -> None:
    write_record(store, key, _dump(record))


@redo_on_conflict
def update(store: Store, key: str, schema: type[S], change: Callable[[S], None]) -> S:
    """Let `change` edit the latest record, or a new one, and store the result. It may be called again."""
    stored = store.read(key)
    record = _parse(key, stored, schema) or schema()
    change(record)
    _write(store, key, _dump(record), stored)
    return record


def check_version(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise FormatError(
            f"{what} has format version {version}, newer than this release reads ({FORMAT_VERSION}). "
            "It was left untouched: upgrade dbtower-lakehouse."
        )


def read_record(store: Store, key: str) -> Record | None:
    stored = store.read(key)
    return _decode(key, stored[0]) if stored else None


@redo_on_conflict
def update_record(store: Store, key: str, change: Callable[[Record], Record]) -> Record:
    """Apply `change` to the latest record (empty if there is none). An unchanged one is not written."""
    stored = store.read(key)
    return _write(store, key, change(_decode(key, stored[0]) if stored else {}), stored)


@redo_on_conflict
def write_record(store: Store, key: str, record: Record) -> None:
    """Replace the record, even a damaged one. One of a newer format is refused."""
    if stored := store.read(key):
        with suppress(DamagedRecordError):
            _decode(key, stored[0])
    _write(store, key, record, stored)


def _write(store: Store, key: str, record: Record, stored: tuple[bytes, str] | None) -> Record:
    content = json.dumps(
        {**record, "format_version": FORMAT_VERSION}, sort_keys=True, separators=(",", ":"), default=_iso
    ).encode()
    if stored is None or content != stored[0]:
        store.write(key, content, stored[1] if stored else None)
    return _decode(key, content)


def _parse(key: str, stored: tuple[bytes, str] | None, schema: type[S]) -> S | None:
    if stored is None:
        return None
    try:
        return schema.model_validate(_decode(key, stored[0]), by_alias=True, by_name=False)
    except (ValidationError, DamagedRecordError) as error:
        if not schema.is_rebuildable:
            raise DamagedRecordError(key) from error
    log.warning("The control record %s is damaged, so it is worked out again.", key)
    return None


def _dump(record: Schema) -> Record:
    return record.model_dump(mode="json", by_alias=True, exclude_defaults=record.omits_defaults)


def _iso(value: date) -> str:
    return value.isoformat()


def _decode(key: str, content: bytes) -> Record:
    try:
        record: Record = json.loads(content)
        check_version(record.pop("format_version"), key)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DamagedRecordError(key) from error
    return record
