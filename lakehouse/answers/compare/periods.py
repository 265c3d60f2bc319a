"""The two periods of a comparison, from what was typed. Bounds are whole UTC hours, the end exclusive."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo

from elt import clock, days
from elt.errors import UsageError
from lakehouse.config.dates import parse_any_day
from lakehouse.config.times import check_years, in_zone, parse_time, show_time, to_utc, with_dates

HOUR = timedelta(hours=1)
WEEK = timedelta(weeks=1)
_HAS_HOUR = re.compile(r"\d[Tt ]\d")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    # It was given as UTC days, and not as hours in the local zone.
    is_days: bool = False

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    @property
    def last_day(self) -> date:
        return (self.end - HOUR).date()

    def describe(self, zone: tzinfo) -> str:
        if self.is_days:
            first, last = (f"{day:%a %Y-%m-%d}" for day in (self.start, self.last_day))
            return f"{first} (a UTC day)" if first == last else f"{first} to {last} (UTC days)"
        start, end = (f"{in_zone(at, zone):%a} {show_time(at, zone)}" for at in (self.start, self.end))
        return f"{start} to {end}"


@dataclass(frozen=True)
class Periods:
    before: Period
    after: Period
    # How they were chosen, where that is not plain.
    remarks: tuple[str, ...] = ()


def parse_period(option: str, text: str, zone: tzinfo) -> Period:
    """Days are UTC and inclusive. Times are in `zone`, and the ending one is exclusive."""
    bounds = [bound.strip() for bound in with_dates(text, zone).split("..")]
    if len(bounds) > 2 or not all(bounds):
        day = days.yesterday()
        raise UsageError(
            f"{option} '{text[:60]}' is not a period. Write it as {day}T14:00..{day}T16:00, as {day}, "
            f"or as {day - WEEK}..{day}."
        )
    if re.fullmatch(r"\d\d?:\d\d.*", bounds[-1]) and _HAS_HOUR.search(bounds[0]):
        bounds[-1] = _on_same_day(*bounds)
    timed = {bool(_HAS_HOUR.search(bound)) for bound in bounds}
    if len(timed) > 1:
        raise UsageError(f"{option} {text[:60]} mixes a day and a time. Give two days, or two times.")
    if timed == {True}:
        start, end = (_whole_hour(option, bound, zone) for bound in (bounds[0], bounds[-1]))
        period = Period(start, end + HOUR * (len(bounds) == 1))
    else:
        first, last = (parse_any_day(bound) for bound in (bounds[0], bounds[-1]))
        check_years(text, first.year, last.year)
        period = Period(days.start_of(first), days.end_of(last), is_days=True)
    if period.length <= timedelta(0):
        fault = (
            "is empty, since its end is exclusive"
            if not (period.length or period.is_days)
            else "runs backwards"
        )
        overnight = "" if period.is_days else ", or if it passes midnight, the day of each end"
        raise UsageError(f"{option} {text[:60]} {fault}. Give the earlier end first{overnight}.")
    if period.length.days > days.MAX_RANGE_DAYS:
        raise UsageError(f"{option} {text[:60]} is over ten years long. Check the year.")
    return period


def paired(before: Period | None, after: Period, zone: tzinfo) -> Periods:
    """With no `before`, the same hours by the local clock, as few whole weeks earlier as avoid an overlap."""
    if before is not None:
        if before.start >= after.end:
            raise UsageError("--before is later than --after. Swap them.")
        if before.end > after.start:
            raise UsageError(
                f"The periods overlap: --before is {before.describe(zone)}, and --after is "
                f"{after.describe(zone)}. End the first by the time the second starts."
            )
        return Periods(before, after)
    # A clock change makes a week an hour longer.
    weeks = max(1, math.ceil((after.length - HOUR * (not after.is_days)) / WEEK))
    while True:
        start, end = (
            bound - weeks * WEEK if after.is_days else _earlier(bound, weeks * WEEK, zone)
            for bound in (after.start, after.end)
        )
        if end <= after.start:
            break
        weeks += 1
    before = Period(start, end if end > start else start + after.length, after.is_days)
    remarks = [f"The earlier period is {weeks} weeks earlier, so that the two do not overlap."] * (weeks > 1)
    return Periods(before, after, (*remarks, *_clock_change(before, after, weeks * WEEK)))


def parse_event(text: str, zone: tzinfo) -> Period | None:
    """The hour or the UTC day in which something happened, or None if the text is no time but a mark's."""
    text = with_dates(text.strip(), zone)
    if _ISO_DAY.fullmatch(text) or text.lower() in ("yesterday", "today"):
        return parse_period("--around", text, zone)
    is_time = text.lower() == "now" or re.fullmatch(
        r"\d{4}-\d\d?-\d\d?[Tt ]\d[\d:.,+\- ]*(Z|UTC)?", text, re.I
    )
    return hour_of(parse_time(text, zone)) if is_time else None


def hour_of(moment: datetime) -> Period:
    """The hour that holds a moment, and belongs to neither side. It is empty for a moment on the hour."""
    start = moment.replace(minute=0, second=0, microsecond=0)
    return Period(start, start + HOUR * (moment != start))


def around(event: Period, published: Period, zone: tzinfo, hours: int | None = None) -> Periods:
    """The longest equal periods on both sides, up to a week or `hours`, that the lake holds."""
    if event.end >= published.end or event.start <= published.start:
        side, edge = ("after", event.end) if event.end >= published.end else ("before", event.start)
        raise UsageError(f"The lake has no hour {side} {show_time(edge, zone)}. {_holds(published)}")
    wanted = WEEK if hours is None else hours * HOUR
    weeks = 1 if hours is None else math.ceil((wanted + event.length) / WEEK)
    # If the lake is too short for the same weekdays, the same hours of other days.
    shifts = [WEEK * number for number in range(weeks, 0, -1)]
    for choices in (shifts, [days.DAY * number for number in range(1, 7)]):
        if found := [each for shift in choices if (each := _beside(event, published, shift, wanted, zone))]:
            break
    else:
        raise UsageError(f"The lake lacks the same hours on both sides of that time. {_holds(published)}")
    before, after, shift = max(found, key=lambda each: (each[1].length, -each[2]))
    remarks = (
        _clock_change(before, after, shift)
        if not shift % WEEK
        else ["The lake is too short to match weekdays, so these are the same hours of other days."]
    )
    if event.length:
        remarks.append(
            f"The {'UTC day' if event.is_days else 'hour'} of the event itself is in neither period."
        )
    if hours is not None and after.length < wanted:
        remarks.append(f"The lake has only {after.length // HOUR} of the {hours} hours on both sides.")
    return Periods(before, after, tuple(remarks))


def check_published(periods: Periods, published: Period, zone: tzinfo) -> None:
    """A period that the lake holds in part is compared, with a note."""
    for name, period in (("later", periods.after), ("earlier", periods.before)):
        if period.start >= published.end or period.end <= published.start:
            state = "is in the future" if period.start > clock.now() else "is not in the lake"
            advice = " Choose another with --before." * (name == "earlier")
            raise UsageError(
                f"The {name} period, {period.describe(zone)}, {state}. {_holds(published)}{advice}"
            )


def _holds(published: Period) -> str:
    return (
        f"The lake holds the UTC days from {published.start.date()} to {published.last_day}, "
        "and gets a day once it has closed."
    )


def _beside(
    event: Period, published: Period, shift: timedelta, wanted: timedelta, zone: tzinfo
) -> tuple[Period, Period, timedelta] | None:
    """The first hours after the event whose counterparts, `shift` earlier, are before it and in the lake."""
    start = max(event.end, published.start + shift)
    earlier = start - shift if event.is_days else _earlier(start, shift, zone)
    if earlier < published.start:
        start, earlier = start + (published.start - earlier), published.start
    length = min(wanted, published.end - start, event.start - earlier)
    if length < HOUR:
        return None
    is_days = event.is_days and not length % days.DAY
    return Period(earlier, earlier + length, is_days), Period(start, start + length, is_days), shift


def _earlier(moment: datetime, shift: timedelta, zone: tzinfo) -> datetime:
    """The same local time, unless a clock change skipped it, repeated it, or moved it off the UTC hour."""
    try:
        same = to_utc(in_zone(moment, zone).replace(tzinfo=None) - shift, zone)
    except UsageError:
        return moment - shift
    return moment - shift if same.minute else same


def _clock_change(before: Period, after: Period, shift: timedelta) -> list[str]:
    if (before.start + shift, before.end + shift) == (after.start, after.end):
        return []
    return ["The clocks changed, and the earlier period goes by local time."]


def _whole_hour(option: str, text: str, zone: tzinfo) -> datetime:
    moment = parse_time(text, zone)
    if (hour := hour_of(moment)).length:
        near = " or ".join(in_zone(at, zone).isoformat(timespec="minutes") for at in (hour.start, hour.end))
        raise UsageError(
            f"{option} {text} is {moment:%H:%M:%S} UTC, which is not on a whole UTC hour. "
            f"The lake is kept by UTC hours: take {near}."
        )
    return moment


def _on_same_day(start: str, end: str) -> str:
    """An end with no day of its own, as in 2026-12-15T14:00..16:00. It shares the start's offset too."""
    day, start_time = re.split("[Tt ]", start, maxsplit=1)
    offset = re.sub(r"^[\d:]+", "", start_time) if re.fullmatch(r"[\d:]+", end) else ""
    return f"{day}T{end}{offset}"
