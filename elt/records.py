"""Control records: small JSON objects in the store, each with a format version."""

import json
from collections.abc import Callable
from datetime import date
from typing import Any

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_random

from elt.errors import FormatError, LakehouseError
from elt.store import ConflictError, Store

FORMAT_VERSION = 1
Record = dict[str, Any]

redo_on_conflict = retry(
    retry=retry_if_exception_type(ConflictError),
    stop=stop_after_attempt(20),
    wait=wait_random(0, 0.1),
    reraise=True,
)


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
    record = change(_decode(key, stored[0]) if stored else {})
    content = json.dumps(
        {**record, "format_version": FORMAT_VERSION}, sort_keys=True, separators=(",", ":"), default=_iso
    ).encode()
    if stored is None or content != stored[0]:
        store.write(key, content, stored[1] if stored else None)
    return _decode(key, content)


def write_record(store: Store, key: str, record: Record) -> None:
    update_record(store, key, lambda _: record)


def _iso(value: date) -> str:
    return value.isoformat()


def _decode(key: str, content: bytes) -> Record:
    try:
        record: Record = json.loads(content)
        check_version(record.pop("format_version"), key)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise LakehouseError(
            f"The control record {key} is damaged. Restore it from a backup, "
            "or see 'A damaged archive' in RUNBOOK.md."
        ) from error
    return record
