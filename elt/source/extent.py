"""Finds where a table's history begins and ends in the source, and which rows lie outside it.

A wrong clock can stamp a row with any time. Were that taken as the start of the history, every day since
would be expected, judged and held.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Any

from elt import clock, days
from elt.specs import EARLIEST_DAY, TableSpec

# DBTower's clock is not ours.
SKEW = timedelta(hours=1)
_YEAR = timedelta(days=366)
# A table whose oldest row is within its retention, and within this age, is taken as it is.
_TRUSTED_DAYS = 35
# A day's samples are brief if they span less than this.
_BRIEF = timedelta(hours=3)
# A silence that cuts brief samples off from the history, and one that cuts off any. The second is just
# under a year, since the rows of a clock that is a year behind are nearer than that to the oldest kept.
_SHORT_SILENCE, _LONG_SILENCE = timedelta(days=7), timedelta(days=300)
# The search for the start of the history ends at this many days in a row, or after this many in all.
_DAYS_IN_A_ROW, _DAYS_SEARCHED = 3, 60

Execute = Callable[[str], list[tuple[Any, ...]]]


@dataclass(frozen=True)
class Extent:
    # Rows before `floor`, or from `ceiling` on, are odd rows and belong to no day.
    floor: date
    ceiling: date
    # Each instance's oldest row in the history.
    first_rows: Mapping[int, datetime] = field(default_factory=dict)
    # Each instance's oldest day, which may be one of `lone_days`.
    oldest_days: Mapping[int, date] = field(default_factory=dict)
    # Days with rows long before the history. They are archived, but the days after them are not expected.
    lone_days: frozenset[date] = frozenset()
    # Days before `floor` on which a wrong clock has put samples.
    stray_days: frozenset[date] = frozenset()
    # The newest row that is not in the future.
    newest: datetime | None = None
    # The instances that have odd rows. None stands for a NULL instance id.
    with_odd_rows: frozenset[int | None] = frozenset()

    @staticmethod
    def widest() -> "Extent":
        return Extent(EARLIEST_DAY, clock.now().date() + _YEAR)


@dataclass(frozen=True)
class _Day:
    first: datetime
    last: datetime

    @property
    def brief(self) -> bool:
        return self.last - self.first < _BRIEF


@dataclass(frozen=True)
class Survey:
    """Probes the (instance, time) index of one table. `instance` and `time` are SQL expressions over `s`."""

    execute: Execute
    spec: TableSpec
    instance: str
    time: str

    def extent(self) -> Extent:
        """One statement, unless the table has rows that are older than expected."""
        extent = self._from(Extent.widest())
        oldest = min(extent.first_rows.values(), default=datetime.max)
        kept = min(self.spec.retention_days or _TRUSTED_DAYS, _TRUSTED_DAYS)
        if self.spec.sampling and oldest < clock.now() - days.DAY * (kept + 2):
            return self._without_lone_samples(extent)
        if not self.spec.sampling and oldest < clock.now() - _YEAR - days.DAY * 2:
            return self._without_old_events(extent)
        return extent

    def _from(self, extent: Extent, start: date | None = None) -> Extent:
        """The extent, given its floor and ceiling and the first day of the history."""
        instance, time, table = self.instance, self.time, f"{self.spec.name} s"
        first_id = f"select {instance}::bigint from {table}"
        order = f"order by {instance}, {time} limit 1"
        placed = f"{time} >= '{start or extent.floor}' and {time} < '{extent.ceiling}'"
        past = f"{time} >= '{extent.floor}' and {time} < '{clock.now() + SKEW}'"
        # NULLs sort last, so they come first in descending order.
        rows = self.execute(
            f"""with recursive ids (instance) as (
                ({first_id} {order})
                union all
                select ({first_id} where {instance} > ids.instance {order})
                from ids where instance is not null
            )
            select instance, {self._probe(placed)}, {self._probe(past, "desc")},
                {self._probe(value=f"{time} < '{extent.floor}'")} is not false
                or {self._probe(direction="desc", value=f"{time} >= '{extent.ceiling}'")} is not false
            from ids where instance is not null
            union all
            select null, null, null, true
            where (select {instance} is null from {table} order by {instance} desc, {time} desc limit 1)"""
        )
        first_rows = {id_: first for id_, first, _, _ in rows if first}
        return replace(
            extent,
            first_rows=first_rows,
            oldest_days={id_: first.date() for id_, first in first_rows.items()} | dict(extent.oldest_days),
            newest=max((newest for _, _, newest, _ in rows if newest), default=None),
            with_odd_rows=frozenset(id_ for id_, _, _, odd in rows if odd),
        )

    def _probe(self, condition: str = "true", direction: str = "", value: str = "") -> str:
        """A subquery for the time, or `value`, of the first row of the outer query's instance."""
        return f"""(
            select {value or f"{self.time}::timestamp"} from {self.spec.name} s
            where {self.instance} = instance and {condition} order by {self.time} {direction} limit 1
        )"""

    def _without_old_events(self, extent: Extent) -> Extent:
        """Events are sparse, so a day that is more than a year old is read only if it has one."""
        start = clock.now().date() - _YEAR
        old = self.execute(
            f"select distinct {self.time}::date from {self.spec.name} s where {self.instance} is not null "
            f"and {self.time} >= '{extent.floor}' and {self.time} < '{start}'"
        )
        return self._from(replace(extent, lone_days=frozenset(day for (day,) in old)), start)

    def _without_lone_samples(self, extent: Extent) -> Extent:
        found = self._oldest_days(extent)
        lone = found[: _count_lone(found)]
        if not lone:
            return extent
        stray = frozenset(day.first.date() for day in found[: _count_stray(found)])
        lone_days = frozenset(day.first.date() for day in lone) - stray
        floor = max(stray) + days.DAY if stray else extent.floor
        extent = replace(extent, floor=floor, lone_days=lone_days, stray_days=stray)
        return self._from(extent, lone[-1].first.date() + days.DAY)

    def _oldest_days(self, extent: Extent) -> list[_Day]:
        """The table's first days with rows, up to where they begin to follow each other."""
        instances = f"unnest(array{sorted(extent.first_rows)}::bigint[]) instance"
        later = f"{self.time} >= moment::date + 1 and {self.time} < '{clock.now() + SKEW}'"
        same_day = f"{self.time} >= moment and {self.time} < moment::date + 1"
        rows = self.execute(
            f"""with recursive walk (moment, in_a_row, step) as (
                select '{min(extent.first_rows.values())}'::timestamp, 1, 1
                union all
                select following, case when following::date = moment::date + 1 then in_a_row + 1 else 1 end,
                    step + 1
                from walk, lateral (select min({self._probe(later)}) as following from {instances}) next
                where following is not null and in_a_row < {_DAYS_IN_A_ROW} and step < {_DAYS_SEARCHED}
            )
            select moment, (select max({self._probe(same_day, "desc")}) from {instances})
            from walk order by step"""
        )
        # The oldest row may have been purged since the last statement.
        return [_Day(first, last or first) for first, last in rows]


def _count_lone(found: Sequence[_Day]) -> int:
    """How many of the first days a silence cuts off from the history."""
    if found[-1].brief and clock.now() - found[-1].last > _LONG_SILENCE and not _ends_in_a_run(found):
        return len(found)
    for count in range(len(found) - 1, 0, -1):
        day, silence = found[count - 1], found[count].first - found[count - 1].last
        if silence > (_SHORT_SILENCE if day.brief else _LONG_SILENCE):
            return count
    return 0


def _count_stray(found: Sequence[_Day]) -> int:
    """How many of the first days are all brief, and are followed by other rows only after a long silence."""
    stray = 0
    for count, day in enumerate(found[:-1], 1):
        if not day.brief:
            break
        if found[count].first - day.last > _LONG_SILENCE:
            stray = count
    return stray


def _ends_in_a_run(found: Sequence[_Day]) -> bool:
    return len(found) > 1 and found[-1].first - found[-2].last < days.DAY * 2
