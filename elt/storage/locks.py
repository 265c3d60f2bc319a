"""Locks between processes on this host. The kernel frees them when a process dies."""

import fcntl
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from elt.errors import TransientError

log = logging.getLogger(__name__)

WAIT_SECONDS = 3600


def wait_for(acquire: Callable[[], bool], what: str, wait: bool = True) -> None:
    """Poll until `acquire` succeeds, and say so if that takes a while. Without `wait`, try only once."""
    started, told = time.monotonic(), False
    while not acquire():
        waited = time.monotonic() - started
        if not wait:
            raise TransientError(f"Another run holds {what}.")
        if waited > WAIT_SECONDS:
            raise TransientError(f"Another run has held {what} for over an hour. Check on it, and run again.")
        if waited > 3 and not told:
            log.info("Waiting for another run to release %s", what)
            told = True
        time.sleep(0.05 if waited < 3 else 0.5)


@contextmanager
def file_lock(path: Path, what: str, slots: int = 1, wait: bool = True) -> Iterator[None]:
    """Hold one of `slots` locks."""
    with _released(path, slots) as locks:
        wait_for(lambda: any(map(_try, locks)), what, wait)
        yield


@contextmanager
def free_slot(path: Path, slots: int) -> Iterator[bool]:
    """As `file_lock`, but it does not wait. It yields whether it got a lock."""
    with _released(path, slots) as locks:
        yield any(map(_try, locks))


@contextmanager
def shared_lock(path: Path, what: str, alone: bool = False) -> Iterator[None]:
    """A lock that many can hold at once, unless one holds it `alone`."""

    def acquire() -> bool:
        try:
            fcntl.flock(file, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    path.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{path}.lock").open("a+b") as file:
        wait_for(acquire, what)
        yield


@contextmanager
def _released(path: Path, slots: int) -> Iterator[list[FileLock]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    locks = [FileLock(f"{path}.{slot}.lock") for slot in range(slots)]
    try:
        yield locks
    finally:
        for lock in locks:
            lock.release()


def _try(lock: FileLock) -> bool:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder, locked while in use, so that those of killed runs can be recognised and removed."""
    parent.mkdir(parents=True, exist_ok=True)
    # A folder that was just created may not be locked yet.
    remove_abandoned(parent, older_than=60)
    with tempfile.TemporaryDirectory(dir=parent) as name, _claimed(Path(name)):
        yield Path(name)


def remove_abandoned(parent: Path, older_than: float) -> None:
    """Remove the scratch folders that no process is using, and that are this many seconds old."""
    for other in parent.iterdir():
        with suppress(OSError):
            if time.time() - other.stat().st_mtime >= older_than:
                with _claimed(other):
                    shutil.rmtree(other)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
