"""A run, and what each of its stages reports. Both pass between Airflow's tasks as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from secrets import token_hex
from typing import Any

from pydantic import TypeAdapter

from elt import clock, days
from elt.days import describe

_adapter = cache(TypeAdapter)


@dataclass(frozen=True)
class Run:
    id: str
    # What was asked for, for the run log. The stages get their options from a `policy.RunOptions`.
    command: str
    started_at: datetime
    # None: every day through `last` that is new, changed or held.
    first: date | None
    last: date

    @property
    def scope(self) -> str:
        """The days that it handles, in words."""
        if self.first is None:
            return f"{self.last}, and every earlier day that is new, changed or held"
        return describe(days.between(self.first, self.last))

    def to_json(self) -> dict[str, Any]:
        return dict(_adapter(Run).dump_python(self, mode="json"))

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "Run":
        run: Run = _adapter(Run).validate_python(fields)
        return run


def new_run(command: str, first: date | None = None, last: date | None = None) -> Run:
    moment = clock.now()
    last = last or moment.date() - days.DAY
    return Run(f"{moment:%Y%m%dT%H%M%S}-{token_hex(3)}", command, moment, first, last)


@dataclass(frozen=True)
class StageReport:
    stage: str
    seconds: float = 0
    # The days that it read, judged, built or published.
    days: tuple[date, ...] = ()
    refused: tuple[date, ...] = ()
    rows_added: Mapping[date, int] = field(default_factory=dict)
    lake_version: int | None = None
    # The days that it took out of the warehouse or the lake.
    removed: tuple[date, ...] = ()
    # What it did, in one line.
    headline: str = ""
    # What an operator should know, though the stage did not fail.
    warnings: tuple[str, ...] = ()
    # After a publish, the findings in one line.
    findings: str = ""

    @property
    def summary(self) -> str:
        text = self.headline or describe(self.days) or "no day changed"
        text += f"; held: {describe(self.refused)}" if self.refused else ""
        text += f"; taken out: {describe(self.removed)}" if self.removed else ""
        text += f"; lake version {self.lake_version}" if self.lake_version is not None else ""
        return f"{text} ({self.seconds:.1f} s)"

    def to_json(self) -> dict[str, Any]:
        return dict(_adapter(StageReport).dump_python(self, mode="json"))

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "StageReport":
        report: StageReport = _adapter(StageReport).validate_python(fields)
        return report


@dataclass(frozen=True)
class Failure:
    stage: str
    message: str


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
