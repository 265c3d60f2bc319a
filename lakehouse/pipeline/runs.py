"""A run, and what each of its stages reports. Both pass between Airflow's tasks as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from secrets import token_hex
from typing import Any

from elt import clock, days
from elt.days import describe


@dataclass(frozen=True)
class Run:
    id: str
    command: str
    started_at: datetime
    # None: every day through `last` that is new, changed or held.
    first: date | None
    last: date

    def to_json(self) -> dict[str, Any]:
        return {name: value and str(value) for name, value in vars(self).items()}

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "Run":
        first = fields["first"] and date.fromisoformat(fields["first"])
        started_at, last = datetime.fromisoformat(fields["started_at"]), date.fromisoformat(fields["last"])
        return Run(fields["id"], fields["command"], started_at, first, last)


def new_run(command: str, first: date | None = None, last: date | None = None) -> Run:
    moment = clock.now()
    return Run(f"{moment:%Y%m%dT%H%M%S}-{token_hex(3)}", command, moment, first, last or days.yesterday())


@dataclass(frozen=True)
class StageReport:
    stage: str
    seconds: float = 0
    # The days that it read, judged, built or published.
    days: tuple[date, ...] = ()
    refused: tuple[date, ...] = ()
    rows_added: Mapping[date, int] = field(default_factory=dict)
    lake_version: int | None = None

    @property
    def summary(self) -> str:
        which = describe(self.days)
        if self.stage == "heartbeat":
            return f"written for {which}" if which else "not written: yesterday is held, or not in this run"
        if self.stage == "offload":
            text = f"{sum(self.rows_added.values()):,} new rows for {which}" if which else "no new rows"
        elif self.stage == "gate":
            text = f"{len(self.days) - len(self.refused)} of {len(self.days)} days admitted"
        else:
            text = which or "no day changed"
        text += f"; held: {describe(self.refused)}" if self.refused else ""
        text += f"; lake version {self.lake_version}" if self.lake_version is not None else ""
        return f"{text} ({self.seconds:.1f} s)"

    def to_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "days": list(map(str, self.days)),
            "refused": list(map(str, self.refused)),
            "rows_added": {str(day): rows for day, rows in self.rows_added.items()},
        }

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "StageReport":
        return StageReport(
            fields["stage"],
            fields["seconds"],
            tuple(map(date.fromisoformat, fields["days"])),
            tuple(map(date.fromisoformat, fields["refused"])),
            {date.fromisoformat(day): rows for day, rows in fields["rows_added"].items()},
            fields["lake_version"],
        )


@dataclass(frozen=True)
class Failure:
    stage: str
    message: str
