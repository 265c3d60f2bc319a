"""Keeps the lake's clean-up away from the archive.

DuckLake deletes every parquet file under its data path that its catalog does not know. So the layout is
checked before any work, and the list of files is checked again just before they go.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from elt.errors import UsageError
from elt.storage.store import Store
from publish.lake import Lake

_KEPT = ("raw", "control")
_DUCKLAKES_OWN = re.compile(r"ducklake-[\w-]+\.parquet")


def check_layout(lake: Lake, store: Store) -> None:
    if isinstance(lake.storage, Path):
        _check_folders(lake.storage, lake.workdir)
    for key in store.tags("lake"):
        if key.endswith(".parquet") and not _is_ducklakes(key):
            raise _refusal(f"{lake.data_path} holds {key.removeprefix('lake/')}, which is not the lake's")


def check_deletable(lake: Lake, paths: Iterable[str]) -> None:
    for path in paths:
        inside = path.startswith(lake.data_path) and ".." not in path.split("/")
        if not inside or not _is_ducklakes(path):
            raise _refusal(f"the clean-up would delete {path}, which is not the lake's")


def _is_ducklakes(path: str) -> bool:
    return bool(_DUCKLAKES_OWN.fullmatch(path.rpartition("/")[2]))


def _check_folders(storage: Path, home: Path) -> None:
    data = _real(storage / "lake")
    if _real(home).is_relative_to(data):
        raise _refusal(f"LAKEHOUSE_HOME is inside {storage / 'lake'}")
    for name in _KEPT:
        for path in (storage / name, *_links(storage / name)):
            if _real(path).is_relative_to(data) or data.is_relative_to(_real(path)):
                raise _refusal(f"{path} and {storage / 'lake'} lead to the same files")
    if link := next(_links(storage / "lake"), None):
        raise _refusal(f"{link} is a link")


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, it does not raise on a loop."""
    return Path(os.path.realpath(path))


def _links(folder: Path) -> Iterator[Path]:
    if folder.is_dir():
        for entry in list(os.scandir(folder)):
            if entry.is_symlink():
                yield Path(entry.path)
            elif entry.is_dir():
                yield from _links(Path(entry.path))


def _refusal(cause: str) -> UsageError:
    return UsageError(
        f"Maintenance is refused: {cause}. It deletes files in lake/, so give that folder to the lake alone, "
        "or correct LAKEHOUSE_STORAGE_URL."
    )
