from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from elt import clock
from elt.errors import UsageError
from lakehouse.config.times import parse_time, show_time, time_zone

NEW_YORK = ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    ("zone", "typed", "utc"),
    [
        ("UTC", "2026-12-15T14:00", "2026-12-15 14:00"),
        ("Asia/Seoul", "2026-12-15 08:05:09", "2026-12-14 23:05:09"),
        ("asia/kolkata", "2026-12-15T14:30", "2026-12-15 09:00"),
        ("-03:30", "2026-12-15T14", "2026-12-15 17:30"),
        ("Asia/Seoul", "2026-12-15T24:00", "2026-12-15 15:00"),
        ("Asia/Seoul", "2026-12-15T14:00:00.123Z", "2026-12-15 14:00"),
        ("America/New_York", "2026-11-01T01:30-05:00", "2026-11-01 06:30"),
        ("America/New_York", "2026-11-01 01:30:00 -0400", "2026-11-01 05:30"),
    ],
)
def test_a_time_is_read_in_the_zone_unless_it_has_an_offset(zone, typed, utc):
    assert parse_time(typed, time_zone({"LAKEHOUSE_TIME_ZONE": zone})) == datetime.fromisoformat(utc)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("2026-11-01T01:30", "ambiguous.*01:30-04:00 is the first, 2026-11-01T01:30-05:00 the second"),
        ("2026-03-08T02:30", "does not exist.*clock change.*03:30-04:00"),
        ("2026-02-30T10:00", "is not a time: day"),
        ("2026-12-15T24:30", "is not a time: hour"),
        ("0001-01-01T00:00", "Check the year"),
        ("2026-12-15", "is not a time"),
        ("14:00", "is not a time"),
    ],
)
def test_a_time_that_names_no_single_moment_is_refused(typed, message):
    with pytest.raises(UsageError, match=message):
        parse_time(typed, NEW_YORK)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Asia/Soeul", "Asia/Seoul"),
        ("New York", "America/New_York"),
        ("Asia", ""),
        ("../x", ""),
        ("UTC+9", ""),
    ],
)
def test_an_unknown_zone_gets_the_nearest_names(name, hint):
    with pytest.raises(UsageError, match=f"is not a time zone.*{hint}.* Write"):
        time_zone({"LAKEHOUSE_TIME_ZONE": name})


def test_today_and_yesterday_are_the_zones_own_days():
    with clock.set_to(datetime(2026, 12, 15, 2)):
        assert parse_time("Yesterday 14:00", NEW_YORK) == datetime(2026, 12, 13, 19)


def test_a_shown_time_says_its_zone():
    shown = [show_time(datetime(2026, 11, 1, hour, 30), NEW_YORK) for hour in (5, 6)]
    assert shown == ["2026-11-01 01:30 EDT", "2026-11-01 01:30 EST"]
    assert show_time(datetime(2026, 11, 1), UTC) == "2026-11-01 00:00 UTC"
