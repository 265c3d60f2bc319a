"""The one clock that the product reads. Timestamps are naive UTC throughout, as DBTower stores them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

# Seconds added to the system's time. Only tests set it; it is in the environment to reach child processes.
OFFSET_VARIABLE = "TESTS_CLOCK_OFFSET_SECONDS"


def now() -> datetime:
    return system_now() + timedelta(seconds=float(os.environ.get(OFFSET_VARIABLE, 0)))


def system_now() -> datetime:
    """The time that servers and Airflow see, whatever `set_to` has done."""
    return datetime.now(UTC).replace(tzinfo=None)


def ago(days: int) -> date:
    """The UTC day so many days before today: `ago(1)` is yesterday."""
    return now().date() - timedelta(days)


@contextmanager
def set_to(moment: datetime) -> Iterator[None]:
    """Let the clock run on from `moment` within the block, here and in the processes started from it."""
    before = os.environ.get(OFFSET_VARIABLE, "0")
    os.environ[OFFSET_VARIABLE] = str((moment - system_now()).total_seconds())
    try:
        yield
    finally:
        os.environ[OFFSET_VARIABLE] = before
