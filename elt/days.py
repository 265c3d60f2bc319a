"""UTC days."""

from collections.abc import Iterable
from datetime import date, datetime, time, timedelta

from elt import clock

DAY = timedelta(days=1)
# The longest range that one command takes, and how far back silence is looked for.
MAX_RANGE_DAYS = 3653


def yesterday() -> date:
    """The newest closed day."""
    return clock.now().date() - DAY


def start_of(day: date) -> datetime:
    return datetime.combine(day, time())


def end_of(day: date) -> datetime:
    return start_of(day) + DAY


def between(first: date, last: date) -> list[date]:
    """Both ends inclusive."""
    return [first + DAY * offset for offset in range((last - first).days + 1)]


def describe(days: Iterable[date]) -> str:
    """List up to four days. For more, give their number and range."""
    ordered = sorted(days)
    if len(ordered) <= 4:
        return ", ".join(map(str, ordered))
    return f"{len(ordered)} days from {ordered[0]} to {ordered[-1]}"
