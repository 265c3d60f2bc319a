"""Copies one table and day from one side to the other. The target never ends with fewer rows than it had."""

from dataclasses import dataclass, replace
from pathlib import Path

from elt.archive import parquet
from elt.archive.backup import rows
from elt.archive.backup.side import ChangedError, Side, TableDay, Version, describe
from elt.archive.backup.transfer import Transfer
from elt.archive.index import DaySummary
from elt.archive.layout import APART, Partition, partition_of
from elt.archive.manifest import Entry
from elt.archive.objects import new_file
from elt.errors import TransientError
from elt.specs import Kind


def copy_day(transfer: Transfer, table_day: TableDay) -> DaySummary:
    """Returns the sums of the target's manifest."""
    source, target = transfer.source, transfer.target
    stored, offered = target.manifest(table_day), source.manifest(table_day)
    if offered is None:
        _damaged_manifest(transfer, table_day, in_both=stored is None)
    damaged, stored, offered = stored is None, stored or {}, offered or {}
    listed = {key for side in (source, target) for key in side.days.get(table_day, ()) if key in side.tags}
    keys = sorted({*stored, *offered, *(key for key in listed if key.startswith("raw/"))})
    absent = {key: entry for key, entry in offered.items() if key not in stored and key not in target.tags}
    if transfer.restoring and absent:
        # The manifest goes first, so that a day which a killed restore left half full shows as damaged.
        target.write_manifest(table_day, {key: replace(entry, etag="") for key, entry in absent.items()})
    changes = {}
    entries = transfer.each(
        lambda key: copy_object(transfer, table_day, key, offered.get(key), stored.get(key)), keys
    )
    for key, entry in zip(keys, entries, strict=True):
        known = key in stored or key in offered or partition_of(table_day.spec, key)
        if entry and known and entry != stored.get(key):
            changes[key] = entry
    if changes or damaged:
        target.write_manifest(table_day, changes)
        if damaged or changes.keys() - stored.keys() - transfer.outcome.written:
            transfer.outcome.written.add(table_day.manifest_key)
    manifest = stored | changes
    if not table_day.spec.dated:
        _keep_second_copy(transfer, table_day, manifest)
    return DaySummary().of(manifest)


def copy_object(
    transfer: Transfer, table_day: TableDay | None, key: str, offered: Entry | None, stored: Entry | None
) -> Entry | None:
    """`offered` and `stored` are the source's and the target's entries. Returns the target's from now on."""
    deep = {transfer.storage: transfer.deep or transfer.restoring, transfer.backup: transfer.deep}
    for _ in range(3):
        with transfer.own_folder() as scratch:
            new = transfer.source.version(table_day, key, offered, scratch, deep[transfer.source])
            old = transfer.target.version(table_day, key, stored, scratch, deep[transfer.target])
            partition = partition_of(table_day.spec, key) if table_day else None
            try:
                return _Object(transfer, partition, key, scratch).copy(new, offered, old, stored)
            except ChangedError as error:
                deep[error.side] = True
    raise TransientError(f"{key} keeps changing. Run again.")


@dataclass(frozen=True)
class _Object:
    transfer: Transfer
    partition: Partition | None
    key: str
    scratch: Path

    def copy(
        self, new: Version | None, offered: Entry | None, old: Version | None, stored: Entry | None
    ) -> Entry | None:
        if new and not new.in_place and not self.transfer.restoring:
            self.transfer.outcome.restorable[self.key] = "is damaged or missing in the storage"
        if new and old:
            return self._choose(new, old)
        if old:
            self._only_in_target(old, offered)
            return self._keep(old)
        if new and (stored is None or _covers(new, stored, self.scratch)):
            return self._put(new.file(self.scratch), new.entry)
        if new and stored:
            self._too_small(new, stored)
            return stored
        if stored or offered or any(self.key in side.tags for side in self._sides):
            self.transfer.outcome.lost[self.key] = "is damaged or missing, and the backup has no good copy"
        # The target's manifest names the object all the same, so that its loss shows there too.
        return stored or (offered and replace(offered, etag=""))

    @property
    def _sides(self) -> tuple[Side, Side]:
        return self.transfer.storage, self.transfer.backup

    def _choose(self, new: Version, old: Version) -> Entry:
        restoring = self.transfer.restoring
        if (new.entry.sha256, new.entry.rows) == (old.entry.sha256, old.entry.rows):
            # The storage's manifest has the offload's latest notes on the object.
            in_storage, in_backup = (old, new) if restoring else (new, old)
            notes = in_storage if in_storage.in_manifest or not in_backup.in_manifest else in_backup
            return replace(notes.entry, etag=self._keep(old).etag)
        if _supersedes(new, old.entry, self.scratch):
            return self._put(new.file(self.scratch), new.entry, superseded=old.in_place)
        if restoring and _supersedes(old, new.entry, self.scratch):
            return self._keep(old)
        if not restoring and self.transfer.storage.keeps_apart(self.key, old.entry):
            kept = self.transfer.backup.quarantine(self.key, new.file(self.scratch))
            problem = f"has another history in the backup. The storage's is backed up as {kept}"
            self.transfer.outcome.lost[self.key] = problem
            return self._keep(old)
        new_path, old_path = new.file(self.scratch), old.file(self.scratch)
        in_order = (old_path, new_path) if restoring else (new_path, old_path)
        with rows.compare(self.partition, *in_order) as difference:
            if restoring and difference.storage_lacks and difference.backup_lacks:
                return self._unite(difference, new, old)
            storage_lacks, backup_lacks = difference.storage_lacks, difference.backup_lacks
        if restoring and not backup_lacks and new.entry.content_hash != old.entry.content_hash:
            # A run saved the rows again. Acceptances and the lake know them by the backup's content hash.
            storage_lacks = True
        if storage_lacks and not restoring:
            self.transfer.outcome.restorable[self.key] = "lacks rows that the backup has"
        if storage_lacks != restoring:
            return self._keep(old)
        if new.entry.rows < old.entry.rows:
            # Only a registry can hold the same history in fewer rows.
            return self._keep(old)
        return self._put(new_path, new.entry)

    def _unite(self, difference: rows.Difference, new: Version, old: Version) -> Entry:
        path = new_file(self.scratch)
        united = difference.write_union(path, (old.entry.sha256, new.entry.sha256))
        if not united or parquet.footer(path, self.key).rows < old.entry.rows:
            kept = self.transfer.storage.quarantine(self.key, new.file(self.scratch), APART)
            self.transfer.outcome.lost[self.key] = (
                f"has another history in the backup. The two were not mixed: the backup's is kept as {kept}"
            )
            return self._keep(old)
        assert self.partition
        # Without a digest, the next offload compares the latest versions with the source again.
        digest = old.entry.source_digest if self.partition.spec.kind is Kind.APPEND_ONLY else None
        vanished = max(old.entry.vanished, new.entry.vanished)
        entry = replace(describe(self.partition, path, self.key), source_digest=digest, vanished=vanished)
        return self._put(path, entry, superseded=old.in_place)

    def _only_in_target(self, old: Version, offered: Entry | None) -> None:
        outcome = self.transfer.outcome
        if self.transfer.restoring:
            if offered and not _covers(old, offered, self.scratch):
                outcome.lost[self.key] = (
                    "is damaged or missing in the backup, and had rows that the storage lacks"
                )
            elif offered:
                outcome.warnings[self.key] = (
                    "is damaged or missing in the backup. The next backup replaces it"
                )
        elif offered and not _covers(old, offered, self.scratch):
            outcome.lost[self.key] = _older(old.entry, offered)
        else:
            outcome.restorable[self.key] = "is damaged or missing in the storage"

    def _too_small(self, new: Version, stored: Entry) -> None:
        """The target's object is gone, and its manifest is never lowered to fit the source's."""
        kept = self.transfer.target.quarantine(self.key, new.file(self.scratch))
        problem = "is damaged or missing in the backup, and had rows that the storage lacks"
        if self.transfer.restoring:
            problem = _older(new.entry, stored)
        self.transfer.outcome.lost[self.key] = f"{problem}. Those that remain are kept as {kept}"

    def _keep(self, old: Version) -> Entry:
        return old.entry if old.in_place else self._put(old.file(self.scratch), old.entry)

    def _put(self, path: Path, entry: Entry, superseded: bool = False) -> Entry:
        """What is overwritten goes to quarantine first, unless the new object's footer names it.

        So after a kill before the manifest is written, one of the two can still be vouched for.
        """
        target = self.transfer.target
        current = target.fetch(self.key, self.scratch) if self.key in target.tags and not superseded else None
        if current and parquet.sha256(current) == entry.sha256:
            return replace(entry, etag=target.tags[self.key])
        if current:
            target.quarantine(self.key, current)
        self.transfer.outcome.written.add(self.key)
        return replace(entry, etag=target.put(self.key, path, target.tags.get(self.key)))


def _supersedes(version: Version, entry: Entry, scratch: Path) -> bool:
    lineage = parquet.footer(version.file(scratch), version.key).supersedes
    return entry.sha256 in lineage and version.entry.rows >= entry.rows


def _covers(version: Version, lost: Entry, scratch: Path) -> bool:
    """Whether the version has every row of an object of which only the manifest's entry is left."""
    found = version.entry
    if found.rows < lost.rows:
        return False
    if found.sha256 == lost.sha256 or found.content_hash == lost.content_hash:
        return True
    if _supersedes(version, lost, scratch):
        return True
    if found.min_id is None or found.max_id is None or lost.min_id is None or lost.max_id is None:
        return False
    return found.min_id <= lost.min_id and lost.max_id <= found.max_id


def _older(backed_up: Entry, lost: Entry) -> str:
    return (
        f"is damaged or missing, and the backup has only an older version: {backed_up.rows:,} rows, "
        f"where the lost one had {lost.rows:,}"
    )


def _damaged_manifest(transfer: Transfer, table_day: TableDay, in_both: bool) -> None:
    outcome, key = transfer.outcome, table_day.manifest_key
    if transfer.restoring or in_both:
        outcome.warnings[key] = "is damaged in the backup, so nothing proves that the day has all its objects"
    if not transfer.restoring:
        outcome.restorable[key] = "is damaged in the storage"


def _keep_second_copy(transfer: Transfer, table_day: TableDay, manifest: dict[str, Entry]) -> None:
    target, key, copy_key = transfer.target, Partition(table_day.spec, None).key, table_day.second_copy_key
    if key not in manifest:
        return
    with transfer.own_folder() as scratch:
        copy = target.fetch(copy_key, scratch)
        if copy and parquet.sha256(copy) == manifest[key].sha256:
            return
        if version := target.version(table_day, key, manifest[key], scratch, deep=True):
            target.put(copy_key, version.file(scratch), target.tags.get(copy_key))
