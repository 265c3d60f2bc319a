"""Locks between threads, processes and hosts. They are freed when their process dies.

To avoid a deadlock, wait for them in this order: erasure, lake, gate, backup, source, a table's archive.
"""

import fcntl
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from elt.errors import TransientError, UsageError
from elt.postgres import Dsn, Session
from elt.storage.catalog_locks import CatalogLocks, Claim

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


@dataclass(frozen=True)
class Held:
    # The connection that holds the lock in the catalog. A statement on it fails once the lock is gone.
    session: Session | None = None
    # Whether other hosts cannot see the lock, because the catalog failed.
    is_unseen: bool = False


@dataclass(frozen=True)
class Locks:
    """Named locks: each is a file lock in `folder`, and an advisory lock in the catalog if there is one."""

    folder: Path
    # An error stands for a catalog whose setting cannot be read.
    catalog: Dsn | UsageError | None = None
    timeout: float = 60

    @contextmanager
    def hold(
        self,
        name: str,
        what: str,
        slots: int = 1,
        wait: bool = True,
        shared: bool = False,
        required: bool = False,
    ) -> Iterator[Held]:
        """Hold one of `slots` locks. Many can hold a `shared` one, while nobody holds it alone.

        If the catalog fails, a `required` lock raises. Any other holds on this host only, and has one slot.
        """
        with self.connected(), ExitStack() as stack:
            held: Held | None = None

            def acquire() -> bool:
                nonlocal held
                held = self._take(stack, name, slots, shared, required)
                return held is not None

            wait_for(acquire, what, wait)
            assert held
            yield held

    @contextmanager
    def hold_if_free(self, name: str, slots: int) -> Iterator[bool]:
        """As `hold`, but it does not wait. It yields whether it got a lock."""
        with self.connected(), ExitStack() as stack:
            yield self._take(stack, name, slots, shared=False, required=False) is not None

    @contextmanager
    def hold_in_turn(self, name: str, what: str, shared: bool, required: bool = False) -> Iterator[None]:
        """As `hold`, but new sharers wait behind one who wants it alone. So it must not be nested."""
        with ExitStack() as stack:
            with self.hold(f"{name}.next", what, shared=shared, required=required):
                stack.enter_context(self.hold(name, what, shared=shared, required=required))
            yield

    def connected(self) -> AbstractContextManager[None]:
        """The locks that are taken within this block share one connection to the catalog."""
        return between_hosts.in_use() if (between_hosts := self._between_hosts()) else nullcontext()

    def _take(self, stack: ExitStack, name: str, slots: int, shared: bool, required: bool) -> Held | None:
        """Try each slot once. `stack` releases the one that was free."""
        between_hosts = self._between_hosts()
        for slot in range(slots):
            with ExitStack() as attempt:
                if not attempt.enter_context(_flock(self.folder / f"{name}.{slot}.lock", shared)):
                    continue
                held = Held()
                if between_hosts:
                    claim = Claim(_key(name, slot), shared)
                    if not between_hosts.take(claim, required):
                        continue
                    attempt.callback(between_hosts.release, claim)
                    held = Held(claim.session, is_unseen=claim.session is None)
                if held.is_unseen and slot:
                    return None
                stack.push(attempt.pop_all())
                return held
        return None

    def _between_hosts(self) -> CatalogLocks | None:
        if self.catalog is None:
            return None
        address = tuple(self.catalog.params.items()) if isinstance(self.catalog, Dsn) else str(self.catalog)
        # A forked process must not use its parent's connection.
        owner = (os.getpid(), self.folder, address, self.timeout)
        return _catalogs.get(owner) or _catalogs.setdefault(owner, CatalogLocks(self.catalog, self.timeout))


_catalogs: dict[Hashable, CatalogLocks] = {}


def _key(name: str, slot: int) -> int:
    # Earlier releases take the lake's lock by this key.
    code = b"dbtwlake" if name == "lake" else sha256(f"dbtower-lakehouse {name} {slot}".encode()).digest()
    return int.from_bytes(code[:8], signed=True)


@contextmanager
def _flock(path: Path, shared: bool) -> Iterator[bool]:
    """Yields whether the lock was free. Each call opens the file anew, so threads exclude each other too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            is_free = False
        else:
            is_free = True
        try:
            yield is_free
        finally:
            # Closing is not enough while a forked process has the file open.
            fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def file_lock(path: Path, what: str, slots: int = 1, wait: bool = True) -> Iterator[None]:
    """Hold one of `slots` locks on this host only, for what is in the home."""
    with Locks(path.parent).hold(path.name, what, slots, wait):
        yield


def free_slot(path: Path, slots: int) -> AbstractContextManager[bool]:
    """As `file_lock`, but it does not wait. It yields whether it got a lock."""
    return Locks(path.parent).hold_if_free(path.name, slots)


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
