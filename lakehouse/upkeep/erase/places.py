"""Every place where we keep texts. Add a new one here, or as a folder in `elt.erasure.stores.FOLDERS`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from elt.erasure.home import HomeFiles
from elt.erasure.parquet_files import Observer
from elt.erasure.places import Place
from elt.erasure.record import AreaName, Erasures, home_store, note_applied
from elt.erasure.stores import StoreFiles, erasable
from elt.erasure.warehouse import Warehouse
from elt.errors import UsageError
from elt.storage.store import Location, Store
from lakehouse.config.backup import backup_location
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of
from publish.erasure import FOLDER, LakeFiles
from publish.lock import Writer

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Area:
    """Places that are erased together. `store` keeps the note of which erasures that has been done for."""

    name: AreaName
    store: Store
    places: Sequence[Place]

    def erase(self, erasures: Erasures, only: Mapping[str, Collection[str]] | None = None) -> None:
        """`only` has the keys that a search has just found, by the place's name."""
        for place in self.places:
            place.erase(erasures.eraser, None if only is None else only[place.name])
        note_applied(self.store, self.name, erasures.stamp)


def _silent(done: int, total: int) -> None:
    pass


def in_storage(settings: Settings, observe: Observer, progress: Progress) -> Area:
    inner = _folders_within(settings.storage, settings.home)
    store, archive = erasable(settings.store), archive_of(settings)
    files = StoreFiles(
        "storage", store, archive, lambda key: not key.startswith((FOLDER, *inner)), observe, progress
    )
    return Area("archive", store, [files])


def in_backup(settings: Settings, store: Store, progress: Progress) -> Area:
    files = StoreFiles("backup", erasable(store), archive_of(settings), progress=progress)
    return Area("archive", store, [files])


def in_lake(settings: Settings, writer: Writer, progress: Progress = _silent) -> Area:
    return Area("lake", settings.store, [LakeFiles(writer, erasable(settings.store), progress)])


def in_home(settings: Settings, is_alone: bool = False) -> Area:
    """`is_alone`: no run is under way on this host."""
    catalog, warehouse = settings.home / "catalog.sqlite", settings.dbt.warehouse
    others: list[Location] = [settings.storage, warehouse, Path(f"{warehouse}.wal")]
    if settings.catalog is None:
        others += [Path(f"{catalog}{suffix}") for suffix in ("", "-wal", "-shm")]
    if settings.storage == settings.home:
        others += [settings.home / folder for folder in ("raw", "control", "derived", "lake")]
    with suppress(UsageError):
        others.append(backup_location(settings))
    files = HomeFiles(settings.home, [path for path in others if isinstance(path, Path)], is_alone)
    return Area("home", home_store(settings.home), [Warehouse(settings.dbt), files])


def _folders_within(storage: Location, home: Path) -> list[str]:
    """The key prefixes of a storage that are the home's."""
    if not isinstance(storage, Path) or not home.is_relative_to(storage):
        return []
    if home != storage:
        return [f"{home.relative_to(storage)}/"]
    return [path.name for path in home.iterdir() if path.name not in ("raw", "control", "derived")]
