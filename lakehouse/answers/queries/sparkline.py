"""A series of days as one line of block characters."""

from collections.abc import Mapping
from datetime import date, timedelta
from math import ceil
from statistics import fmean

_BLOCKS = "▁▂▃▄▅▆▇█"
UNOBSERVED = "·"


def sparkline(values: Mapping[date, float], first: date, last: date, width: int = 31) -> str:
    """Heights run from zero, so that noise looks flat. A character is the mean of its observed days."""
    count = (last - first).days + 1
    step = ceil(count / width)
    if step > 2:
        # Whole weeks, or the weekends would make waves.
        step = 7 * ceil(step / 7)
    means = []
    for end in reversed(range(0, count, step)):
        days = (last - timedelta(back) for back in range(end, end + step))
        observed = [values[day] for day in days if day in values]
        means.append(fmean(observed) if observed else None)
    top = max(filter(None, means), default=1)
    return "".join(
        UNOBSERVED if mean is None else _BLOCKS[round(mean / top * (len(_BLOCKS) - 1))] for mean in means
    )
