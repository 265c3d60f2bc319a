"""Keeps one UTC date for a whole test session, so that `ago(1)` is the same day in every test."""

import os
from datetime import timedelta

from elt import clock, days

_LONGEST_SESSION = timedelta(hours=3)


def keep_away_from_midnight():
    """Turn the clock back if the session could reach midnight. xdist's workers inherit the decision."""
    if clock.OFFSET_VARIABLE not in os.environ:
        now = clock.system_now()
        start = min(now, days.end_of(now.date()) - _LONGEST_SESSION)
        os.environ[clock.OFFSET_VARIABLE] = str((start - now).total_seconds())


def clock_env():
    """For a process that is not given this one's whole environment."""
    return {clock.OFFSET_VARIABLE: os.environ[clock.OFFSET_VARIABLE]}
