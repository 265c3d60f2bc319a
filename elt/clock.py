"""The one clock that the product reads. Timestamps are naive UTC throughout, as DBTower stores them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

# Added to the system's time. Only tests set it.
offset = timedelta()


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None) + offset


@contextmanager
def set_to(moment: datetime) -> Iterator[None]:
    """Let the clock run on from `moment` in this process, for the length of the block."""
    global offset
    before = offset
    offset += moment - now()
    try:
        yield
    finally:
        offset = before
