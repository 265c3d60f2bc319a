"""Findings counted in one line."""

from collections import Counter
from datetime import date

from elt import days

SEVERITIES = ("critical", "warning", "notice")


def in_one_line(counts: Counter[tuple[str, str, bool]]) -> str:
    """`counts` has the open episodes and those that just ended, by severity, state and is_fixed."""
    by_severity, by_state = Counter[str](), Counter[str]()
    for (severity, state, is_fixed), count in counts.items():
        by_state["fixed" if is_fixed else state] += count
        if state not in ("resolved", "acknowledged"):
            by_severity[severity] += count
    levels = ", ".join(f"{by_severity[name]:,} {name}" for name in SEVERITIES if by_severity[name])
    words = {name: name for name in ("new", "worse", "fixed")}
    words |= {"resolved": "ended without a fix", "acknowledged": "acknowledged"}
    changes = ", ".join(f"{by_state[state]:,} {word}" for state, word in words.items() if by_state[state])
    to_do = f"{by_severity.total():,} to look at ({levels})" if levels else "None to look at"
    return "; ".join(filter(None, (to_do, changes)))


def closing_line(counts: Counter[tuple[str, str, bool]], as_of: date | None) -> str:
    """For the end of a run. Counts that are not yesterday's must not read as today's news."""
    if as_of is None:
        return "No day has been published, so nothing was judged."
    stale = f", as of {as_of}: no later day is published" if as_of < days.yesterday() else ""
    return f"{in_one_line(counts)}{stale}. See `lakehouse findings`."
