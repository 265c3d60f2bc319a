"""Runs storage requests side by side, since each spends most of its time waiting for an answer."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar, copy_context
from typing import Any, Generic, TypeVar

from elt.storage.store import Store, is_remote

T = TypeVar("T")
R = TypeVar("R")

# The extra threads of the whole process, however the calls are nested.
MAX_THREADS = 32
# How long an interrupted call waits for the work under way. What is left then is as safe as a kill.
GRACE_SECONDS = 2

_free_threads = threading.Semaphore(MAX_THREADS)
# The calls that the running code is inside of.
_enclosing: ContextVar[tuple["_Call[Any, Any]", ...]] = ContextVar("enclosing", default=())


def overlapped(work: Callable[[T], R], items: Iterable[T], at_once: int = 16) -> list[R]:
    """`[work(item) for item in items]`, with up to `at_once` items under way. They start in order.

    After an error no more items start, those under way finish, and the earliest item's error is raised.
    The calling thread works too, so a nested call never waits for a free thread.
    """
    return _Call(work, items, at_once).run()


def side_by_side(store: Store, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`overlapped` if the store is remote. A directory answers at once, so its items go one by one."""
    return overlapped(work, items, MAX_THREADS if is_remote(store) else 1)


class _Call(Generic[T, R]):
    def __init__(self, work: Callable[[T], R], items: Iterable[T], at_once: int) -> None:
        self._work, self._at_once = work, at_once
        self._waiting = deque(enumerate(items))
        self._results: dict[int, R] = {}
        self._errors: dict[int, BaseException] = {}
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        self.interrupted = False

    def run(self) -> list[R]:
        token = _enclosing.set((*_enclosing.get(), self))
        try:
            self._drain(Exception)
            # No item is waiting, so no thread is added any more.
            for thread in self._threads:
                thread.join()
        except BaseException:
            self.interrupted = True
            deadline = time.monotonic() + GRACE_SECONDS
            for thread in filter(threading.Thread.is_alive, self._threads):
                thread.join(max(0, deadline - time.monotonic()))
            raise
        finally:
            _enclosing.reset(token)
        if self._errors:
            raise self._errors[min(self._errors)]
        return [self._results[place] for place in range(len(self._results))]

    def _drain(self, caught: type[BaseException]) -> None:
        while taken := self._take():
            place, item = taken
            try:
                if any(call.interrupted for call in _enclosing.get()):
                    raise KeyboardInterrupt
                self._results[place] = self._work(item)
            except caught as error:
                self._errors[place] = error

    def _take(self) -> tuple[int, T] | None:
        """The next item. If more are waiting, another thread is started for them."""
        with self._lock:
            if self._errors or not self._waiting:
                return None
            taken = self._waiting.popleft()
            if self._waiting and len(self._threads) + 1 < self._at_once and _free_threads.acquire(False):
                self._threads.append(
                    threading.Thread(target=copy_context().run, args=[self._help], daemon=True)
                )
                self._threads[-1].start()
            return taken

    def _help(self) -> None:
        try:
            self._drain(BaseException)
        finally:
            _free_threads.release()
