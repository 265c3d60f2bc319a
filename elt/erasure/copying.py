"""Keeps erased texts out of a backup or a restore, whichever side is older than the erasure."""

from collections.abc import Callable
from pathlib import Path

from elt.archive.objects import Archive
from elt.erasure.record import Erasures, applied_stamp, home_store, note_applied, save_erasures
from elt.erasure.stores import FOLDERS, StoreFiles, erasable
from elt.storage.store import Store
from elt.storage.views import ShadowStore


def is_behind(store: Store, erasures: Erasures) -> bool:
    return applied_stamp(store, "archive") != erasures.stamp


def catch_up(archive: Archive, store: Store, erasures: Erasures) -> None:
    """Erase from a storage or backup that is about to be written to, if it may still hold a text."""
    save_erasures([home_store(archive.workdir), store], erasures)
    if is_behind(store, erasures):
        StoreFiles("", erasable(store), archive).erase(erasures.eraser)
        note_applied(store, "archive", erasures.stamp)


def erased_view(
    archive: Archive, store: Store, erasures: Erasures, folder: Path, wanted: Callable[[str], bool] = bool
) -> Store:
    """The side that is only read, as it would be after the erasures. Rewritten files wait in `folder`."""
    if not is_behind(store, erasures):
        return store
    view = ShadowStore(erasable(store), folder)
    StoreFiles("", view, archive, lambda key: key.partition("/")[0] in FOLDERS and wanted(key)).erase(
        erasures.eraser
    )
    return view
