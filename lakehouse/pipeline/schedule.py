"""Which days a scheduler's run means, when it may start, and how it retries."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from elt import days
from elt.errors import UsageError
from lakehouse.config.dates import checked_range, closed, parse_day
from lakehouse.config.settings import Settings

RETRY_DELAYS = (timedelta(minutes=2), timedelta(minutes=4), timedelta(minutes=8))
PARAMETERS = {
    "day": "Handle exactly this closed UTC day. Empty: catch up on every new, changed or held day.",
    "to_day": "With day: handle every day from that one through this one.",
}


@dataclass(frozen=True)
class Trigger:
    run_id: str
    # scheduled, backfill or manual.
    kind: str
    # The UTC days on which the run's logical date falls and its interval starts, if it has them.
    logical_day: date | None
    interval_day: date | None
    parameters: Mapping[str, object]
    # The end of its data interval, in UTC.
    interval_end: datetime | None = None


def days_of(trigger: Trigger) -> tuple[date | None, date]:
    """The first and last day. No first day means every new, changed or held day through the last."""
    if trigger.kind == "backfill" and trigger.logical_day:
        return _backfill_day(trigger, trigger.logical_day), trigger.logical_day
    span = _interval_days(trigger)
    if asked := _asked(trigger.parameters):
        if span[0] < span[1] and span != asked:
            raise UsageError("The run has both `day` and a data interval of several days. Give one of them.")
        return asked
    # The trigger form fills in the present moment, and whoever leaves that means "run now".
    if trigger.kind == "scheduled" or span[0] == days.yesterday():
        return None, closed(span[1])
    return checked_range(*span)


def start_delay(settings: Settings) -> timedelta:
    return timedelta(minutes=settings.start_delay_minutes)


def earliest_start(trigger: Trigger, delay: timedelta) -> datetime:
    """DBTower commits a day's last rows some minutes after midnight. Only a scheduled run waits."""
    if trigger.kind == "scheduled" and trigger.interval_day:
        return days.end_of(trigger.interval_day) + delay
    return datetime.min


def retry_delay(try_number: int, max_tries: int) -> timedelta:
    """Clearing a task gives it its retries anew, but its tries go on counting."""
    retries_left = max_tries - try_number + 1
    return RETRY_DELAYS[-min(max(retries_left, 1), len(RETRY_DELAYS))]


def _backfill_day(trigger: Trigger, day: date) -> date:
    # A backfill can take over a manual run of its date. The interval and parameters are then that run's.
    is_own_run = trigger.interval_day == day
    if is_own_run and _asked(trigger.parameters) not in (None, (day, day)):
        raise UsageError(
            f"This run of a backfill is for {day}, and cannot take `day`. "
            "Leave `day` empty, or trigger one run."
        )
    return closed(day)


def _interval_days(trigger: Trigger) -> tuple[date, date]:
    """Every day that the run's data interval touches. Its end is exclusive."""
    first = trigger.interval_day or days.yesterday()
    last = (trigger.interval_end - timedelta.resolution).date() if trigger.interval_end else first
    return first, max(first, last)


def _asked(parameters: Mapping[str, object]) -> tuple[date, date] | None:
    if unknown := sorted(set(parameters) - set(PARAMETERS)):
        raise UsageError(f"A run has no parameter '{unknown[0]}'. Use day, and to_day for a range.")
    first, last = (_day(name, parameters.get(name)) for name in PARAMETERS)
    if first is None and last is not None:
        raise UsageError(f"to_day={last} has no first day. Give day too.")
    return checked_range(first, last or first) if first else None


def _day(name: str, value: object) -> date | None:
    text = "" if value is None else str(value).strip()
    try:
        return parse_day(text) if text else None
    except UsageError as error:
        raise UsageError(f"{name}={text[:40]} is not a day that can be run: {error}") from None
