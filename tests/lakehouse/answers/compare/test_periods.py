from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from elt.errors import UsageError
from lakehouse.answers.compare.periods import Period, around, paired, parse_event, parse_period

NEW_YORK, KOLKATA = ZoneInfo("America/New_York"), ZoneInfo("Asia/Kolkata")
MARCH = Period(datetime(2026, 3, 1), datetime(2026, 4, 1), is_days=True)


def utc(*periods):
    return [f"{period.start:%m-%d %H}..{period.end:%m-%d %H}" for period in periods]


def pair(after, zone=UTC, before=None):
    return paired(
        before and parse_period("--before", before, zone), parse_period("--after", after, zone), zone
    )


@pytest.mark.parametrize(
    ("typed", "zone", "before", "after"),
    [
        ("2026-03-17T14:00..2026-03-17T16:00", UTC, "03-10 14..03-10 16", "03-17 14..03-17 16"),
        ("2026-03-17 14:30..16:30", KOLKATA, "03-10 09..03-10 11", "03-17 09..03-17 11"),
        ("2026-03-17T14:00Z..16:00", KOLKATA, "03-10 14..03-10 16", "03-17 14..03-17 16"),
        ("2026-03-17T14:00", UTC, "03-10 14..03-10 15", "03-17 14..03-17 15"),
        ("2026-03-17", KOLKATA, "03-10 00..03-11 00", "03-17 00..03-18 00"),
        ("2026-03-09..2026-03-15", NEW_YORK, "03-02 00..03-09 00", "03-09 00..03-16 00"),
        ("2026-03-17..2026-03-24", UTC, "03-03 00..03-11 00", "03-17 00..03-25 00"),
        # The clocks went forward on the 8th, and 02:00 did not happen that day.
        ("2026-03-10T14:00..16:00", NEW_YORK, "03-03 19..03-03 21", "03-10 18..03-10 20"),
        ("2026-03-15T02:00..05:00", NEW_YORK, "03-08 06..03-08 09", "03-15 06..03-15 09"),
        ("2026-10-28T00:00..2026-11-04T00:00", NEW_YORK, "10-21 04..10-28 04", "10-28 04..11-04 05"),
    ],
)
def test_the_default_is_the_same_local_hours_in_an_earlier_week(typed, zone, before, after):
    found = pair(typed, zone)
    assert utc(found.before, found.after) == [before, after]


@pytest.mark.parametrize(
    ("before", "after", "zone", "message"),
    [
        (None, "2026-03-17T14:00..16:00", KOLKATA, r"whole UTC hour.*13:30\+05:30 or .*14:30\+05:30"),
        (None, "2026-11-01T01:00..03:00", NEW_YORK, "ambiguous"),
        (None, "2026-03-17T16:00..14:00", UTC, "runs backwards"),
        (None, "2026-03-17..2026-03-16", UTC, "runs backwards"),
        (None, "2026-03-17T14:00..14:00", UTC, "is empty"),
        (None, "2026-03-17..2026-03-18T14:00", UTC, "mixes a day and a time"),
        (None, "2026-03-17..", UTC, "is not a period"),
        (None, "9999-12-31", UTC, "Check the year"),
        ("2026-03-16..2026-03-17", "2026-03-17", UTC, "overlap"),
        ("2026-03-18", "2026-03-17", UTC, "Swap them"),
    ],
)
def test_periods_that_cannot_be_compared_are_refused(before, after, zone, message):
    with pytest.raises(UsageError, match=message):
        pair(after, zone, before)


@pytest.mark.parametrize(
    ("event", "hours", "before", "after"),
    [
        ("2026-03-17T14:00", None, "03-10 14..03-17 14", "03-17 14..03-24 14"),
        ("2026-03-17T14:20", None, "03-10 15..03-17 14", "03-17 15..03-24 14"),
        ("2026-03-17T14:20", 2, "03-10 15..03-10 17", "03-17 15..03-17 17"),
        ("2026-03-17T00:00", 240, "03-03 00..03-13 00", "03-17 00..03-27 00"),
        ("2026-03-17", None, "03-11 00..03-17 00", "03-18 00..03-24 00"),
        ("2026-03-30T12:00", None, "03-23 12..03-25 00", "03-30 12..04-01 00"),
        ("2026-03-03T12:00", None, "03-01 00..03-03 12", "03-08 00..03-10 12"),
    ],
)
def test_around_takes_the_same_weekdays_as_far_as_the_lake_has_them(event, hours, before, after):
    found = around(parse_event(event, UTC), MARCH, UTC, hours)
    assert utc(found.before, found.after) == [before, after]


def test_around_stays_equal_and_apart_at_every_hour_near_a_clock_change():
    for hour in range(1, 31 * 24):
        event = parse_event(f"{MARCH.start + timedelta(hours=hour, minutes=hour % 2)}Z", UTC)
        if event.end < MARCH.end:
            found = around(event, MARCH, NEW_YORK)
            assert MARCH.start <= found.before.start < found.before.end <= event.start
            assert event.end <= found.after.start < found.after.end <= MARCH.end
            assert found.before.length == found.after.length


def test_a_lake_of_under_a_week_is_matched_by_hours_and_says_so():
    found = around(parse_event("2026-03-03T00:00", UTC), Period(MARCH.start, datetime(2026, 3, 5)), UTC)
    assert utc(found.before, found.after) == ["03-01 00..03-03 00", "03-03 00..03-05 00"]
    assert "too short to match weekdays" in found.remarks[0]
