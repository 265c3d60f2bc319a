"""The one lock that transform, publish and maintenance share, and the only way to write to the lake."""

import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from elt.postgres import Session
from elt.storage.locks import Locks
from publish.lake import Lake, connect

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

T = TypeVar("T")

_THREAD = "lake"


@dataclass(frozen=True)
class Writer:
    """Proof that the lock is held."""

    lake: Lake
    session: Session | None

    def check(self) -> None:
        """Raise if the lock is gone, as it is when the catalog restarts. Call it before a commit."""
        if self.session:
            self.session.execute("select 1")

    def write(self, work: Callable[["DuckDBPyConnection"], T]) -> T:
        """Run `work` on a writable connection.

        DuckDB cannot be interrupted while it waits on a frozen catalog, so it works in a thread that
        is abandoned when the catalog stops answering.
        """
        result: Future[T] = Future()

        def run() -> None:
            try:
                with connect(self.lake, read_only=False) as con:
                    value = work(con)
            except BaseException as error:
                result.set_exception(error)
            else:
                result.set_result(value)

        thread = threading.Thread(target=run, name=_THREAD, daemon=True)
        thread.start()
        while not futures.wait([result], timeout=1).done:
            self.check()
        # The process aborts if it exits while the thread is still closing its connection.
        thread.join()
        return result.result()


def is_write_stuck() -> bool:
    """Whether an abandoned write still waits on a frozen catalog. It would hang the interpreter's exit."""
    return any(thread.name == _THREAD for thread in threading.enumerate())


@contextmanager
def locked(lake: Lake, wait: bool = True) -> Iterator[Writer]:
    # Its file lock also guards this host's warehouse file.
    locks = Locks(
        lake.workdir / "locks", None if isinstance(lake.catalog, Path) else lake.catalog, lake.timeout
    )
    with locks.hold("lake", "the lake", wait=wait, required=True) as held:
        yield Writer(lake, held.session)
