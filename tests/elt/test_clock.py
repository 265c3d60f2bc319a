"""The clock that tests can set, and the session's use of it."""

import subprocess
import sys
from datetime import date, datetime, timedelta

import pytest

from elt import clock
from tests.support.session_clock import keep_away_from_midnight


def test_a_set_clock_reaches_child_processes_and_is_put_back():
    today = clock.ago(0)
    with clock.set_to(datetime(2024, 3, 1, 12)):
        assert clock.ago(1) == date(2024, 2, 29)
        program = "from elt import days; print(days.yesterday())"
        assert subprocess.check_output([sys.executable, "-c", program], text=True) == "2024-02-29\n"
    assert clock.ago(0) == today


@pytest.mark.parametrize("started", ["00:00:00", "20:59:59", "22:30:00", "23:59:59"])
def test_a_session_keeps_the_date_that_it_started_on(started, monkeypatch):
    start = datetime.fromisoformat(f"2025-12-31 {started}")
    monkeypatch.delenv(clock.OFFSET_VARIABLE)
    for elapsed in (timedelta(), timedelta(hours=2, minutes=59)):
        monkeypatch.setattr(clock, "system_now", lambda elapsed=elapsed: start + elapsed)
        # The second call is that of a worker which starts later.
        keep_away_from_midnight()
        assert clock.ago(1) == date(2025, 12, 30)
