"""The gate's axes and levels, and the result of one check."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum


class Axis(StrEnum):
    RECONCILIATION = "reconciliation"
    COMPLETENESS = "completeness"
    FRESHNESS = "freshness"
    SCHEMA_DRIFT = "schema_drift"


class Level(StrEnum):
    """From best to worst."""

    SKIP = "SKIP"
    PASS = "PASS"
    WARN = "WARN"
    FAIL = "FAIL"


# The axes that `accept` can waive: gaps in what DBTower collected, but no fault in our copy.
WAIVABLE = (Axis.COMPLETENESS, Axis.FRESHNESS)


@dataclass(frozen=True)
class CheckResult:
    table: str
    axis: Axis
    level: Level
    text: str = ""

    def __str__(self) -> str:
        return f"{self.axis} {self.level} in {self.table}: {self.text}"


def worst(levels: Iterable[Level]) -> Level:
    return max(levels, key=list(Level).index, default=Level.SKIP)


def some_of(items: Sequence[str], shown: int = 10) -> str:
    more = f" and {len(items) - shown} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + more
