"""Copies the files that no manifest describes and that are not records, such as rows kept apart."""

import re
from pathlib import Path

import pyarrow as pa

from elt.archive import parquet
from elt.archive.backup.objects import copy_object
from elt.archive.backup.transfer import Transfer


def copy_file(transfer: Transfer, key: str) -> None:
    """Of two sound versions that cannot be compared, the storage's stands and the backup keeps both."""
    source, target, outcome = transfer.source, transfer.target, transfer.outcome
    with transfer.own_folder() as scratch:
        found = {side: side.fetch(key, scratch) for side in (source, target)}
        sound = {side: path for side, path in found.items() if path and _is_sound(key, path)}
        if not sound:
            if any(found.values()):
                outcome.lost[key] = "is damaged, and the backup has no good copy"
        elif source not in sound:
            if not transfer.restoring:
                outcome.restorable[key] = "is damaged or missing in the storage"
        elif target not in sound:
            _replace(transfer, key, sound[source], found[target])
        elif parquet.sha256(sound[source]) != parquet.sha256(sound[target]):
            if all(parquet.intact_footer(path, key) for path in sound.values()):
                copy_object(transfer, None, key, None, None)
            elif not transfer.restoring:
                _replace(transfer, key, sound[source], found[target])


def _replace(transfer: Transfer, key: str, new: Path, old: Path | None) -> None:
    if old:
        transfer.target.quarantine(key, old)
    transfer.target.put(key, new, transfer.target.tags.get(key))
    transfer.outcome.written.add(key)


def _is_sound(key: str, path: Path) -> bool:
    """Copies that are kept apart or in quarantine have their checksum in their name."""
    if named := re.search(r"\.([0-9a-f]{16})$", key):
        return parquet.sha256(path).startswith(named[1])
    if not key.endswith(".parquet") or parquet.intact_footer(path, key):
        return True
    try:
        return all(table.num_columns for table in parquet.read(path))
    except (pa.ArrowException, OSError):
        return False
