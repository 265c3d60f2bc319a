"""Which days a scheduler's run means, when it may start, how it retries, and why it failed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from elt import days
from elt.errors import UsageError
from lakehouse.config.dates import closed
from lakehouse.config.settings import Settings
from lakehouse.config.values import whole_number

RETRY_DELAYS = (timedelta(minutes=2), timedelta(minutes=4), timedelta(minutes=8))
GATE_TASK = "quality_gate"
UNEXPLAINED = "Its task was killed, marked as failed, or stopped by Airflow. See the task's log."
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


@dataclass(frozen=True)
class Outcome:
    """What a task left. `task` is its stage, or `offload.` and a table."""

    task: str
    report: Mapping[str, object] | None
    failed: bool
    cause: str | None


def days_of(trigger: Trigger) -> tuple[date | None, date]:
    """The first and last day. No first day means every new, changed or held day through the last."""
    if trigger.kind == "backfill" and trigger.logical_day:
        # A backfill may take over a manual run of that date, and with it that run's interval and parameters.
        return closed(trigger.logical_day), trigger.logical_day
    if asked := _asked(trigger.parameters):
        return asked
    day = closed(trigger.interval_day or days.yesterday())
    # The trigger form fills in the present moment, and whoever leaves that means "run now".
    catch_up = trigger.kind == "scheduled" or day == days.yesterday()
    return None if catch_up else day, day


def start_delay(settings: Settings) -> timedelta:
    return timedelta(minutes=whole_number(settings.env, "LAKEHOUSE_START_DELAY_MINUTES", 30, 0, 1440))


def earliest_start(trigger: Trigger, delay: timedelta) -> datetime:
    """DBTower commits a day's last rows some minutes after midnight. Only a scheduled run waits."""
    if trigger.kind == "scheduled" and trigger.interval_day:
        return days.end_of(trigger.interval_day) + delay
    return datetime.min


def retry_delay(try_number: int, max_tries: int) -> timedelta:
    """Clearing a task gives it its retries anew, but its tries go on counting."""
    retries_left = max_tries - try_number + 1
    return RETRY_DELAYS[-min(max(retries_left, 1), len(RETRY_DELAYS))]


def failure_of(outcomes: Iterable[Outcome]) -> tuple[str, str] | None:
    """The stage that failed, and each cause once. A gate that gave its verdict has sent its own alert."""
    failed = [o for o in outcomes if o.failed and not (o.task == GATE_TASK and o.report)]
    if not failed:
        return None
    tables: dict[str, list[str]] = {}
    for outcome in failed:
        tables.setdefault(outcome.cause or UNEXPLAINED, []).extend(outcome.task.split(".")[1:])
    lines = (f"{cause} ({', '.join(names)})" if names else cause for cause, names in tables.items())
    stage = failed[0].task.partition(".")[0]
    return "gate" if stage == GATE_TASK else stage, "\n".join(lines)


def _asked(parameters: Mapping[str, object]) -> tuple[date, date] | None:
    if unknown := sorted(set(parameters) - set(PARAMETERS)):
        raise UsageError(f"A run has no parameter '{unknown[0]}'. Use day, and to_day for a range.")
    first, last = (_day(name, parameters.get(name)) for name in PARAMETERS)
    if first is None:
        if last is not None:
            raise UsageError(f"to_day={last} has no first day. Give day too.")
        return None
    last = last or first
    if not 0 <= (last - first).days < days.MAX_RANGE_DAYS:
        raise UsageError(f"day={first} to to_day={last} runs backwards or past ten years. Correct the range.")
    return first, last


def _day(name: str, value: object) -> date | None:
    text = "" if value is None else str(value).strip()
    try:
        return closed(date.fromisoformat(text)) if text else None
    except ValueError:
        raise UsageError(f"{name}={text} is not a day. Write it as {days.yesterday()}.") from None
