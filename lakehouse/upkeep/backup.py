"""Backup and restore, as the settings name them: for the commands, the chain, `status` and `doctor`."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from elt.archive.backup import restore as restoring
from elt.archive.backup import save as saving
from elt.archive.backup.outcome import Outcome, StorageBehindError, listed
from elt.archive.backup.same_source import REGISTRY, check_same_source
from elt.archive.manifest import read_manifest
from elt.archive.objects import Archive
from elt.erasure.record import home_store, read_erasures, save_erasures
from elt.erasure.stores import erasable
from elt.errors import LakehouseError, RefusedError
from elt.storage.factory import open_store
from elt.storage.store import Location, Store, url
from lakehouse.config.backup import URL, backup_location, reword
from lakehouse.config.settings import Settings
from lakehouse.failures import classify
from lakehouse.pipeline.access import archive_of, erasure_lock
from lakehouse.terminal import progress
from lakehouse.upkeep.record_schemas import fits_schema

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BackedUp:
    where: str
    outcome: Outcome

    def __str__(self) -> str:
        copied = f"{self.outcome.counts} copied and verified" if self.outcome.written else "nothing new"
        lost = f"; still lost: {len(self.outcome.lost):,}" if self.outcome.lost else ""
        return f"Backed up to {self.where}: {copied}{lost}."


@dataclass(frozen=True)
class Restored:
    where: str
    outcome: Outcome

    @property
    def repaired(self) -> int:
        """How many objects and control records were written."""
        return len(self.outcome.written)

    def __str__(self) -> str:
        return f"Restored from {self.where}: {self.outcome.counts if self.repaired else 'nothing'}."


def is_configured(settings: Settings) -> bool:
    return URL in settings.env


def back_up(
    settings: Settings, given: str | None = None, deep: bool = False, repeat_losses: bool = False
) -> BackedUp:
    """Copy all that is sound, and then raise if anything is not. StorageBehindError asks for `repair`.

    An object that neither side has fails only the first backup that finds it, unless `repeat_losses`.
    """
    backup = _BackupStore(settings, backup_location(settings, given))
    with erasure_lock(settings, may_nest=True), progress("backup") as report:
        outcome = saving.save(archive_of(settings), backup, backup.name, fits_schema, deep, report)
    _warn(outcome.warnings)
    done = BackedUp(backup.where, outcome)
    left_out = f"The backup to {backup.where} copied {outcome.counts}, and left these as they were:\n"
    if outcome.restorable:
        problems = listed(outcome.restorable | outcome.lost)
        raise StorageBehindError(f"{left_out}{problems}\nRun `lakehouse restore`, and back up again.")
    if outcome.newly_lost or (outcome.lost and repeat_losses):
        raise RefusedError(f"{left_out}{listed(outcome.lost)}\nSee 'A damaged archive' in RUNBOOK.md.")
    return done


def restore(settings: Settings, given: str | None = None, days: Collection[date] | None = None) -> Restored:
    """What could not be restored is in the result's `outcome.lost`."""
    backup = _BackupStore(settings, backup_location(settings, given))
    if given and is_configured(settings):
        # The storage and the home may both be lost, and this backup older than an erasure.
        with suppress(LakehouseError):
            configured = _BackupStore(settings, backup_location(settings))
            save_erasures([home_store(settings.home)], read_erasures([configured]))
    with erasure_lock(settings, may_nest=True), progress("restore") as report:
        outcome = restoring.restore(archive_of(settings), backup, backup.name, fits_schema, days, report)
    _warn(outcome.warnings)
    return Restored(backup.where, outcome)


def repair(settings: Settings, days: Collection[date] | None = None) -> Restored:
    """Restore what is damaged or missing on these days (None: all) and in the registries, where it can."""
    try:
        done = restore(settings, days=days)
    except restoring.NoBackupError:
        return Restored(url(backup_location(settings)), Outcome())
    _warn(done.outcome.lost)
    return done


def storage_is_behind(settings: Settings) -> bool:
    """Whether the storage was lost or set back since the backup. It usually costs two small reads."""
    backup, archive = _BackupStore(settings, backup_location(settings)), archive_of(settings)
    ours, theirs = (
        [entry.sha256 for entry in read_manifest(store, *REGISTRY).values()]
        for store in (archive.store, backup)
    )
    if not theirs or ours == theirs:
        return False
    try:
        _check_same_source(archive, backup)
    except StorageBehindError:
        return True
    return False


def last_backup(settings: Settings) -> datetime | None:
    """When the last complete backup began, in UTC. It raises if the backup cannot be reached."""
    if not is_configured(settings):
        return None
    return saving.read_state(_BackupStore(settings, backup_location(settings))).complete_at


def check(settings: Settings) -> str:
    """Raise unless the configured backup can be read and written, and is this archive's."""
    backup, archive = _BackupStore(settings, backup_location(settings)), archive_of(settings)
    state = saving.read_state(backup)
    _check_same_source(archive, backup)
    saving.claim(archive.store, backup, state, backup.name)
    last = f"{state.complete_at:%Y-%m-%d %H:%M} UTC" if state.complete_at else "none yet"
    return f"{backup.where} can be read and written; last complete backup: {last}"


def own_backup(settings: Settings) -> Store:
    """The configured backup, once it is seen not to be another archive's."""
    backup = _BackupStore(settings, backup_location(settings))
    saving.read_state(backup)  # It refuses a newer format.
    with suppress(StorageBehindError):
        _check_same_source(archive_of(settings), backup)
    return backup


def _check_same_source(archive: Archive, backup: "_BackupStore") -> None:
    with archive.scratch() as scratch:
        storage, copy = saving.open_sides(archive, backup, backup.name)
        check_same_source(storage, copy, scratch, backing_up=True)


def _warn(problems: dict[str, str]) -> None:
    for line in listed(problems).splitlines():
        log.warning("%s", line)


class _BackupStore:
    """The backup's store. Its errors say that they are the backup's, and name its settings."""

    def __init__(self, settings: Settings, location: Location) -> None:
        self._env, self.where = settings.env, url(location).rstrip("/")
        self.name = f"the backup at {self.where}"
        with self._errors():
            self._store: Store = open_store(location, settings.statement_timeout)

    def read(self, key: str) -> tuple[bytes, str] | None:
        with self._errors():
            return self._store.read(key)

    def fetch(self, key: str, destination: Path) -> str | None:
        with self._errors():
            return self._store.fetch(key, destination)

    def write(self, key: str, content: bytes | Path, replacing: str | None) -> str:
        with self._errors():
            return self._store.write(key, content, replacing)

    def tags(self, folder: str, after: str = "") -> dict[str, str]:
        with self._errors():
            return self._store.tags(folder, after)

    def all_keys(self) -> list[str]:
        with self._errors():
            return erasable(self._store).all_keys()

    def remove(self, key: str) -> None:
        with self._errors():
            erasable(self._store).remove(key)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (LakehouseError, OSError) as error:
            failure = classify(error)
            raise type(failure)(f"The backup at {self.where}: {reword(str(failure), self._env)}") from error
