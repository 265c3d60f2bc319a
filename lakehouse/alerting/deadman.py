"""Raises the alarm when the daily success stops arriving. It reads one record, and needs nothing else."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from time import sleep
from typing import NoReturn

from elt import clock, days
from elt.errors import LakehouseError
from lakehouse.alerting import alerts
from lakehouse.alerting.heartbeat import read_heartbeat
from lakehouse.config.settings import Settings
from lakehouse.failures import classify

log = logging.getLogger(__name__)

REMIND_AFTER = timedelta(hours=24)
_CLOCK_SKEW = timedelta(hours=1)
_CHECK_SCHEDULER = "Check that the scheduler is running, then run `lakehouse status` and `lakehouse run`."
_NEXT_STEPS = {
    "never": _CHECK_SCHEDULER,
    "late": _CHECK_SCHEDULER,
    "unreadable": "Check that the storage is running, then run `lakehouse doctor`.",
    "clock": "Set the clocks of this host and of the pipeline's, then run `lakehouse run`.",
}


class AlarmError(LakehouseError):
    """The heartbeat is overdue or unreadable. The deadman has already sent the alert."""


@dataclass(frozen=True)
class Pulse:
    # never, late, unreadable or clock. None: all is well.
    alarm: str | None
    message: str


def judge(settings: Settings) -> Pulse:
    try:
        beat = read_heartbeat(settings.store)
    except Exception as error:
        return Pulse("unreadable", f"The last success cannot be read. {classify(error)}")
    if beat is None:
        return Pulse("never", "No daily run has ever succeeded.")
    # A day that was published late is a backfill, and counts only until the end of the next day.
    success = min(beat.at, days.end_of(beat.day) + days.DAY)
    age = clock.now() - success
    last = f"The last success, for {beat.day}, was at {success:%Y-%m-%d %H:%M} UTC"
    if age < -_CLOCK_SKEW:
        return Pulse("clock", f"{last}, which is in the future.")
    hours = max(age / timedelta(hours=1), 0)
    if hours > settings.deadman_hours:
        return Pulse("late", f"{last}, {hours:.1f} hours ago. The limit is {settings.deadman_hours:g}.")
    return Pulse(None, f"{last}, {hours:.1f} hours ago.")


def memory_file(settings: Settings) -> Path:
    return settings.home / "deadman.state"


def check(settings: Settings) -> str:
    """Check the heartbeat once, and alert on a change. Raises AlarmError while the alarm lasts."""
    pulse = _tick(settings, _Memory(memory_file(settings)))
    if pulse.alarm:
        raise AlarmError(pulse.message)
    return pulse.message


def watch(settings: Settings, seconds: float) -> NoReturn:
    memory = _Memory(memory_file(settings))
    log.info("Checking every %g s. %s", seconds, _tick(settings, memory).message)
    while True:
        sleep(seconds)
        _tick(settings, memory)


def _tick(settings: Settings, memory: "_Memory") -> Pulse:
    """A message that the webhook did not take is not remembered, so the next tick sends it again."""
    pulse = judge(settings)
    told, told_at = memory.recall()
    if pulse.alarm is None:
        if told and alerts.announce(settings, f"The deadman's alarm is over. {pulse.message}"):
            memory.keep(None)
    elif pulse.alarm != told or abs(clock.now() - told_at) >= REMIND_AFTER:
        alert = alerts.Alert("deadman", (), pulse.message, _NEXT_STEPS[pulse.alarm], "The deadman alarm")
        if alerts.send(settings, alert):
            memory.keep(pulse.alarm)
    return pulse


class _Memory:
    """Remembers the last alert, in a local file, because the storage may be what has failed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # A full disk is a likely reason for the alarm, and must not make a watcher repeat itself.
        self.unsaved: str | None = None

    def recall(self) -> tuple[str | None, datetime]:
        try:
            alarm, moment = (self.path.read_text("ascii") if self.unsaved is None else self.unsaved).split()
            return alarm, datetime.fromisoformat(moment)
        except (OSError, ValueError):
            return None, datetime.min

    def keep(self, alarm: str | None) -> None:
        text = f"{alarm} {clock.now().isoformat()}\n" if alarm else ""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.write_text(text, "ascii")
            self.unsaved = None
        except OSError as error:
            log.warning("The deadman cannot save its state, and may repeat the alert. %s", classify(error))
            self.unsaved = text
