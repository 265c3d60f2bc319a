"""The store as a local directory: write, sync, rename."""

import fcntl
import os
import shutil
import time
from pathlib import Path

from elt.storage.modes import closed_to_others
from elt.storage.store import ConflictError

DRAFT = ".draft"


class DirectoryStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, key: str) -> tuple[bytes, str] | None:
        try:
            with (self.root / key).open("rb") as file:
                return file.read(), _tag(os.fstat(file.fileno()))
        except FileNotFoundError:
            return None

    def fetch(self, key: str, destination: Path) -> str | None:
        try:
            file = (self.root / key).open("rb")
        except FileNotFoundError:
            return None
        with file, destination.open("wb") as copy:
            shutil.copyfileobj(file, copy)
            return _tag(os.fstat(file.fileno()))

    # Also for a program that uses the store by itself.
    @closed_to_others()
    def write(self, key: str, content: bytes | Path, replacing: str | None) -> str:
        path = self.root / key
        _make_folder(path.parent)
        folder = os.open(path.parent, os.O_RDONLY)
        # One name for the draft, so that what a killed writer left is replaced and not piled up.
        draft = path.with_name(DRAFT)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            current = path.stat() if path.exists() else None
            if (_tag(current) if current else None) != replacing:
                raise ConflictError(f"Another run changed {key}. Run again.")
            try:
                _write_synced(draft, content, newer_than=current.st_mtime_ns if current else 0)
            except OSError:
                draft.unlink(missing_ok=True)
                raise
            draft.replace(path)
            os.fsync(folder)
            return _tag(path.stat())
        finally:
            os.close(folder)

    def tags(self, folder: str, after: str = "") -> dict[str, str]:
        found: dict[str, str] = {}
        try:
            entries = sorted(os.scandir(self.root / folder), key=lambda entry: entry.name)
        except FileNotFoundError:
            return found
        for entry in entries:
            key = f"{folder}/{entry.name}"
            if entry.name.startswith("."):
                continue
            if not entry.is_dir():
                if key > after:
                    found[key] = _tag(entry.stat())
            elif f"{key}/" >= after[: len(key) + 1]:
                found |= self.tags(key, after)
        return found

    def all_keys(self) -> list[str]:
        def fail(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError) and Path(error.filename).name != "lost+found":
                raise error

        walk = os.walk(self.root, onerror=fail, followlinks=True)
        paths = (Path(folder, name) for folder, _, names in walk for name in names)
        return sorted(str(path.relative_to(self.root)) for path in paths if path.is_file())

    def remove(self, key: str) -> None:
        path = self.root / key
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            # A draft that is seen under this lock is a killed writer's.
            fcntl.flock(folder, fcntl.LOCK_EX)
            path.unlink(missing_ok=True)
            os.fsync(folder)
        finally:
            os.close(folder)


def _tag(stat: os.stat_result) -> str:
    return f"{stat.st_ino:x}-{stat.st_size:x}-{stat.st_mtime_ns:x}"


def _write_synced(path: Path, content: bytes | Path, newer_than: int) -> None:
    # A draft that was left behind would pass on its mode.
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        if isinstance(content, bytes):
            file.write(content)
        else:
            with content.open("rb") as source:
                shutil.copyfileobj(source, file)
        file.flush()
        # The kernel's file clock is coarse, and two versions must never share a tag.
        stamp = max(time.time_ns(), newer_than + 1)
        os.utime(file.fileno(), ns=(stamp, stamp))
        os.fsync(file.fileno())


def _make_folder(folder: Path) -> None:
    """A new folder survives a power cut only once its parent is synced."""
    if folder.is_dir():
        return
    _make_folder(folder.parent)
    folder.mkdir(exist_ok=True)
    parent = os.open(folder.parent, os.O_RDONLY)
    try:
        os.fsync(parent)
    finally:
        os.close(parent)
