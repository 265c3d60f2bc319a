from datetime import date, datetime, timedelta

import pytest

from elt import clock, days
from elt.errors import UsageError
from lakehouse.config.settings import load_settings
from lakehouse.pipeline.policy import UNEXPLAINED, Outcome, failures_of
from lakehouse.pipeline.schedule import (
    Trigger,
    days_of,
    earliest_start,
    retry_delay,
    start_delay,
)

NOW = datetime(2026, 3, 10, 0, 5)
YESTERDAY, OLD, OLDER = date(2026, 3, 9), date(2026, 3, 4), date(2026, 3, 1)


@pytest.fixture(autouse=True)
def _clock(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW)


def trigger(kind, interval=None, logical=None, end=None, **parameters):
    return Trigger(
        "id", kind, logical or interval, interval, {"day": None, "to_day": None, **parameters}, end
    )


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (trigger("scheduled", YESTERDAY), (None, YESTERDAY)),
        (trigger("scheduled", OLD), (None, OLD)),
        (trigger("backfill", OLD), (OLD, OLD)),
        (trigger("backfill", YESTERDAY), (YESTERDAY, YESTERDAY)),
        (trigger("backfill", OLD - days.DAY, logical=OLD, day=str(OLDER)), (OLD, OLD)),
        (trigger("manual"), (None, YESTERDAY)),
        (trigger("manual", day="", to_day=" "), (None, YESTERDAY)),
        (trigger("manual", YESTERDAY, logical=NOW.date()), (None, YESTERDAY)),
        (trigger("manual", OLD, logical=OLD + days.DAY), (OLD, OLD)),
        (trigger("manual", day=str(OLD)), (OLD, OLD)),
        (trigger("manual", day=str(YESTERDAY)), (YESTERDAY, YESTERDAY)),
        (trigger("manual", YESTERDAY, day=str(OLDER), to_day=str(OLD)), (OLDER, OLD)),
        (trigger("manual", OLDER, end=datetime(2026, 3, 5)), (OLDER, OLD)),
        (trigger("manual", OLDER, end=datetime(2026, 3, 4, 9)), (OLDER, OLD)),
        (trigger("manual", OLD, end=datetime(2026, 3, 5)), (OLD, OLD)),
        (trigger("manual", YESTERDAY, end=datetime(2026, 3, 10)), (None, YESTERDAY)),
        (trigger("backfill", OLD, day=str(OLD)), (OLD, OLD)),
    ],
)
def test_each_kind_of_run_means_its_days(given, expected):
    assert days_of(given) == expected


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        (trigger("manual", day="2026-03-10"), "2026-03-10 has not closed"),
        (trigger("manual", NOW.date()), "2026-03-10 has not closed"),
        (trigger("manual", day="03/04/2026"), "day=03/04/2026 is not a day"),
        (trigger("manual", day=str(OLD), to_day=str(OLDER)), "backwards"),
        (trigger("manual", day="2001-01-01", to_day=str(OLD)), "ten years"),
        (trigger("manual", to_day=str(OLD)), "Give day too"),
        (trigger("backfill", OLD, day=str(OLDER)), "cannot take `day`"),
        (trigger("manual", OLDER, end=datetime(2026, 3, 5), day=str(OLD)), "Give one of them"),
        (trigger("manual", OLD, end=datetime(2026, 3, 11)), "2026-03-10 has not closed"),
        (trigger("manual", dt=str(OLD)), "no parameter 'dt'"),
    ],
)
def test_days_that_cannot_be_meant_are_refused(given, complaint):
    with pytest.raises(UsageError, match=complaint):
        days_of(given)


def test_only_a_scheduled_run_waits_for_late_commits():
    delay = start_delay(load_settings({}))
    assert earliest_start(trigger("scheduled", YESTERDAY), delay) == datetime(2026, 3, 10, 0, 30)
    for other in (trigger("scheduled", OLD), trigger("manual", YESTERDAY), trigger("backfill", YESTERDAY)):
        assert earliest_start(other, delay) < NOW


@pytest.mark.parametrize("tries_before_clearing", [0, 1, 4])
def test_retries_come_after_two_four_and_eight_minutes(tries_before_clearing):
    delays = [
        retry_delay(tries_before_clearing + attempt, tries_before_clearing + 3) for attempt in (1, 2, 3)
    ]
    assert delays == [timedelta(minutes=minutes) for minutes in (2, 4, 8)]


def failed(task, cause=None, report=None):
    return Outcome(task, report, True, cause)


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        ([Outcome("publish", {"stage": "publish"}, False, None)], None),
        ([failed("quality_gate", report={"refused": ["2026-03-04"]})], None),
        ([failed("quality_gate", "Down.")], ("gate", "Down.")),
        ([failed("quality_gate", "Down."), failed("offload.a", "Down.")], ("offload", "Down. (a)")),
        (
            [failed("quality_gate", report={"refused": ["2026-03-04"]}), failed("transform", "Bad.")],
            ("transform", "Bad."),
        ),
        ([failed("publish", report={"stage": "publish"})], ("publish", UNEXPLAINED)),
        (
            [failed("offload.a", "Down."), failed("offload.b", "Denied."), failed("offload.c", "Down.")],
            ("offload", "Down. (a, c)\nDenied. (b)"),
        ),
    ],
)
def test_a_runs_failure_names_each_cause_once_and_leaves_a_refusal_to_the_gate(outcomes, expected):
    assert [(each.stage, each.message) for each in failures_of(outcomes)] == ([expected] if expected else [])
