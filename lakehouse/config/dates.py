"""Days as people type them."""

import re
from datetime import date

from elt import days
from elt.errors import UsageError


def parse_day(text: str) -> date:
    """A closed UTC day."""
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
    return closed(day)


def closed(day: date) -> date:
    if day > (newest := days.yesterday()):
        raise UsageError(f"{day} has not closed yet. The newest closed UTC day is {newest}.")
    return day


def parse_range(first: str | None, last: str | None) -> tuple[date | None, date]:
    """With no first day, every day through the last that is new or changed."""
    end = days.yesterday() if last is None else parse_day(last)
    if first is None:
        return None, end
    start = parse_day(first)
    if start > end:
        raise UsageError(f"The range from {start} to {end} runs backwards. Swap --from and --to.")
    if (end - start).days >= days.MAX_RANGE_DAYS:
        raise UsageError(f"The range from {start} to {end} is over ten years long. Take it in parts.")
    return start, end
