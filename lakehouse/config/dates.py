"""Days as people type them."""

import re
from datetime import date

from elt import days
from elt.errors import UsageError

_OLDEST_DAY = date(1970, 1, 1)


def parse_day(text: str) -> date:
    """A closed UTC day."""
    return closed(parse_any_day(text))


def parse_any_day(text: str) -> date:
    text, newest = text.strip(), days.yesterday()
    if text.lower() in ("yesterday", "today"):
        day = newest if text.lower() == "yesterday" else newest + days.DAY
    elif found := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)|(\d{4})(\d\d)(\d\d)", text):
        try:
            day = date(*(int(part) for part in found.groups() if part))
        except ValueError as error:
            raise UsageError(f"{text} is not a day: {error}. Write it as {newest}.") from None
    else:
        fault = "is ambiguous" if re.fullmatch(r"\d\d?[/.-]\d\d?[/.-]\d+", text) else "is not a day"
        raise UsageError(f"'{text[:40]}' {fault}. Write the year first, as in {newest}, or `yesterday`.")
    return day


def closed(day: date) -> date:
    if day > (newest := days.yesterday()):
        raise UsageError(f"{day} has not closed yet. The newest closed UTC day is {newest}.")
    if day < _OLDEST_DAY:
        raise UsageError(
            f"{day} is before {_OLDEST_DAY.year}, and so before any observation. Check the year."
        )
    return day


def parse_range(first: str | None, last: str | None) -> tuple[date | None, date]:
    """With no first day, every day through the last that is new or changed."""
    if first is not None:
        return parse_days(first, "yesterday" if last is None else last)
    return None, days.yesterday() if last is None else parse_day(last)


def parse_days(first: str, last: str) -> tuple[date, date]:
    return checked_range(parse_day(first), parse_day(last))


def checked_range(first: date, last: date) -> tuple[date, date]:
    if first > last:
        raise UsageError(f"The range from {first} to {last} runs backwards. Swap its ends.")
    if (last - first).days >= days.MAX_RANGE_DAYS:
        raise UsageError(f"The range from {first} to {last} is over ten years long. Take it in parts.")
    return closed(first), closed(last)
