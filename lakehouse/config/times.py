"""Times as people type and read them, in LAKEHOUSE_TIME_ZONE. Everywhere else a time is naive UTC."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from elt import clock
from elt.errors import UsageError

TIME_ZONE_SETTING = "LAKEHOUSE_TIME_ZONE"

_OFFSET = r"(?P<sign>[+-])(?P<offset_hours>[01]\d)(?::?(?P<offset_minutes>[0-5]\d))?"
_TIME = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)[T ](\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,]\d+)?)?)?"
    rf"(?: ?(?:(?P<utc>Z|UTC)|{_OFFSET}))?",
    re.IGNORECASE | re.ASCII,
)
_YEARS = range(1970, 2201)


def time_zone(env: Mapping[str, str]) -> tzinfo:
    """The zone that the settings name, or UTC."""
    name = env.get(TIME_ZONE_SETTING, "UTC")
    if name.upper() in ("UTC", "Z"):
        return UTC
    if offset := re.fullmatch(_OFFSET, name, re.ASCII):
        return _fixed_zone(offset)
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        known = {zone.lower(): zone for zone in available_timezones()}
    if name.lower() in known:
        return ZoneInfo(known[name.lower()])
    cities = {zone.rpartition("/")[2]: known[zone] for zone in known if not zone.startswith("etc/")}
    near = get_close_matches(name.lower().rpartition("/")[2].replace(" ", "_"), cities, cutoff=0.75)
    hint = f" Did you mean {' or '.join(cities[city] for city in near)}?" if near else ""
    raise UsageError(
        f"{TIME_ZONE_SETTING}={name[:60]} is not a time zone.{hint} "
        "Write a name such as Asia/Seoul or America/New_York, or an offset such as +09:00."
    )


def parse_time(text: str, zone: tzinfo) -> datetime:
    """`now`, or a day and a time of day. It is in `zone`, unless it ends in Z or an offset."""
    text = with_dates(text.strip(), zone)
    if text.lower() == "now":
        return clock.now().replace(microsecond=0)
    example = f"{clock.ago(1)}T14:00"
    if not (found := _TIME.fullmatch(text)):
        raise UsageError(
            f"'{text[:40]}' is not a time. Write it as {example}, which is in {zone}, "
            f"or with its offset, as {example}+09:00 or {example}Z."
        )
    year, month, day, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
    check_years(text, year)
    # 24:00 is the end of the day.
    extra_days = int((hour, minute, second) == (24, 0, 0))
    try:
        wall = datetime(year, month, day, hour - 24 * extra_days, minute, second) + timedelta(extra_days)
    except ValueError as error:
        raise UsageError(f"{text} is not a time: {error}. Write it as {example}.") from None
    return to_utc(wall, UTC if found["utc"] else _fixed_zone(found) if found["sign"] else zone)


def with_dates(text: str, zone: tzinfo) -> str:
    """`today 14:00` and `yesterday 14:00` with the zone's dates in place of the words."""
    today = in_zone(clock.now(), zone).date()
    dates = {"today": today, "yesterday": today - timedelta(1)}
    return re.sub(r"(?ia)\b(today|yesterday)[T ](?=\d)", lambda found: f"{dates[found[1].lower()]}T", text)


def check_years(text: str, *years: int) -> None:
    if not all(year in _YEARS for year in years):
        raise UsageError(f"{text[:60]} is not between {_YEARS[0]} and {_YEARS[-1]}. Check the year.")


def to_utc(wall: datetime, zone: tzinfo) -> datetime:
    """The one moment at which the zone's clocks show this time."""
    first, second = (wall.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    moment = first.astimezone(UTC).replace(tzinfo=None)
    if first.utcoffset() == second.utcoffset():
        return moment
    typed = wall.isoformat(timespec="minutes")
    if in_zone(moment, zone).replace(tzinfo=None) != wall:
        raise UsageError(
            f"{typed} does not exist in {zone}: a clock change skips it. "
            f"Write {in_zone(moment, zone).isoformat(timespec='minutes')}, or a time before the change."
        )
    earlier, later = (each.isoformat(timespec="minutes") for each in (first, second))
    raise UsageError(
        f"{typed} is ambiguous in {zone}: a clock change makes it happen twice. Add its offset: "
        f"{earlier} is the first, {later} the second."
    )


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=UTC).astimezone(zone)


def show_time(moment: datetime, zone: tzinfo) -> str:
    """Such as `2026-12-15 14:00 KST`. The abbreviation also tells apart an hour that happens twice."""
    return f"{in_zone(moment, zone):%Y-%m-%d %H:%M %Z}"


def _fixed_zone(offset: re.Match[str]) -> tzinfo:
    length = timedelta(hours=int(offset["offset_hours"]), minutes=int(offset["offset_minutes"] or 0))
    return timezone(-length if offset["sign"] == "-" else length)
