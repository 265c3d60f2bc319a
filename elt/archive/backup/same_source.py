"""Checks, before anything is written, that a backup and a storage hold the history of one DBTower."""

from pathlib import Path

from elt.archive.backup import rows
from elt.archive.backup.outcome import StorageBehindError
from elt.archive.backup.side import Side, TableDay
from elt.archive.layout import Partition
from elt.errors import RefusedError
from elt.specs import INSTANCES

REGISTRY = TableDay(INSTANCES, None)
_PARTITION = Partition(INSTANCES, None)


class OtherArchiveError(RefusedError):
    def __init__(self, backup: Side, evidence: str) -> None:
        super().__init__(
            f"{backup.name[0].upper()}{backup.name[1:]} belongs to another archive: {evidence}. "
            "Nothing was changed. Check both URLs, and give each storage a backup of its own. If it "
            "is this storage's backup, and DBTower has since been reinstalled: move raw/ and control/ "
            "aside, restore, and run `lakehouse adopt`."
        )


def check_same_source(storage: Side, backup: Side, scratch: Path, backing_up: bool) -> None:
    """For a backup, the storage must also go on from the backup's history, and not have started afresh."""
    entries = {side: (side.manifest(REGISTRY) or {}).get(_PARTITION.key) for side in (storage, backup)}
    stored, backed_up = entries.values()
    if stored and backed_up and stored.sha256 == backed_up.sha256:
        return
    in_storage, in_backup = (
        side.version(REGISTRY, _PARTITION.key, entry, scratch, deep=True) for side, entry in entries.items()
    )
    if in_storage and in_backup:
        files = in_storage.file(scratch), in_backup.file(scratch)
        _check_instances(backup, *files)
        with rows.compare(_PARTITION, *files) as difference:
            behind = difference.storage_lacks
    else:
        _check_objects(storage, backup)
        behind = in_backup is not None and stored is None
    if behind and backing_up:
        raise StorageBehindError(
            f"Nothing was backed up: {backup.name} holds history that the storage lacks. If the storage was "
            "lost or emptied, run `lakehouse restore`. Otherwise check LAKEHOUSE_STORAGE_URL."
        )


def _check_instances(backup: Side, in_storage: Path, in_backup: Path) -> None:
    """DBTower never changes an instance's name or creation time."""
    ours, theirs = _identities(in_storage), _identities(in_backup)
    shared = ours.keys() & theirs.keys()
    if not shared:
        raise OtherArchiveError(backup, "it has none of the storage's instances")
    for instance in sorted(shared):
        # A creation time that could not be read may have been corrected since.
        known = all(None not in identity for identity in ours[instance] | theirs[instance])
        if known and not ours[instance] & theirs[instance]:
            raise OtherArchiveError(backup, f"its instance {instance} is another server than the storage's")


def _identities(path: Path) -> dict[int, set[tuple[object, ...]]]:
    found: dict[int, set[tuple[object, ...]]] = {}
    for row in rows.read_rows(path):
        found.setdefault(row["id"], set()).add(tuple(row[name] for name in INSTANCES.identity))
    return found


def _check_objects(storage: Side, backup: Side) -> None:
    """Without a registry to go by, one object in common is proof enough."""
    compared = False
    for table_day in storage.days.keys() & backup.days.keys():
        ours, theirs = storage.manifest(table_day) or {}, backup.manifest(table_day) or {}
        if any(ours[key].content_hash == theirs[key].content_hash for key in ours.keys() & theirs.keys()):
            return
        compared |= bool(table_day.day and ours and theirs)
    if compared:
        raise OtherArchiveError(backup, "it has the storage's days, and none of the storage's objects")
