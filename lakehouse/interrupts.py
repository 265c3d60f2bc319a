"""Ctrl-C, SIGTERM and SIGHUP all raise KeyboardInterrupt, so that a run can record why it stopped."""

import signal
from types import FrameType

EXIT_STATUS = 130

# DuckDB and dbt turn a KeyboardInterrupt into errors of their own, so the signal is also remembered here.
_received: signal.Signals | None = None


def install() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _handle)


def was_interrupted() -> bool:
    return _received is not None


def is_from_keyboard() -> bool:
    return _received in (None, signal.SIGINT)


def message() -> str:
    how = "Ctrl-C" if _received is None or is_from_keyboard() else _received.name
    return f"Interrupted by {how}. Nothing archived is lost, and the next run goes on from here."


def _handle(number: int, frame: FrameType | None) -> None:
    global _received
    _received = signal.Signals(number)
    raise KeyboardInterrupt
