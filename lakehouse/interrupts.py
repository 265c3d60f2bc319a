"""Ctrl-C, SIGTERM and SIGHUP all raise KeyboardInterrupt, so that a run can record why it stopped."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

EXIT_STATUS = 130
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

# DuckDB and dbt turn a KeyboardInterrupt into errors of their own, so the signal is also remembered here.
_received: signal.Signals | None = None
_deferring = False


def install() -> None:
    for number in _SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _handle)
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.set_wakeup_fd(write_end)
    threading.Thread(target=_cancel_statements, args=[read_end], daemon=True).start()


@contextmanager
def deferred() -> Iterator[None]:
    """Hold a signal back until the end of a short block that must not be cut off."""
    global _deferring
    before, _deferring = _received, True
    try:
        yield
    finally:
        _deferring = False
    if _received is not before:
        raise KeyboardInterrupt


def was_interrupted() -> bool:
    return _received is not None


def has_caused(error: Exception) -> bool:
    """A program that uses the Python API keeps its own signal handlers, so DuckDB's words count too."""
    return was_interrupted() or (isinstance(error, RuntimeError) and str(error) == "Query interrupted")


def is_from_keyboard() -> bool:
    return _received in (None, signal.SIGINT)


def message() -> str:
    how = "Ctrl-C" if _received is None or is_from_keyboard() else _received.name
    return f"Interrupted by {how}. Nothing archived is lost, and the next run goes on from here."


def _handle(number: int, frame: FrameType | None) -> None:
    global _received
    _received = signal.Signals(number)
    if not _deferring:
        raise KeyboardInterrupt


def _cancel_statements(wakeup: int) -> None:
    """Python runs no signal handler while it waits for PostgreSQL, as it may on a locked table."""
    while number := os.read(wakeup, 1):
        if number[0] in _SIGNALS and (postgres := sys.modules.get("elt.postgres")):
            postgres.cancel_statements()
