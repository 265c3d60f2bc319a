"""What one check found."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from lakehouse.failures import classify


class Status(StrEnum):
    OK = "ok"
    OFF = "off"
    WARN = "warn"
    FAIL = "FAIL"


@dataclass(frozen=True)
class Diagnosis:
    status: Status
    subject: str
    detail: str
    # The statements that fix it, and the database in which to run them.
    sql: tuple[str, ...] = ()
    database: str = ""


def guarded(subject: str, check: Iterator[Diagnosis]) -> Iterator[Diagnosis]:
    """An error ends this check, and not the others."""
    try:
        yield from check
    except Exception as error:
        yield Diagnosis(Status.FAIL, subject, str(classify(error)))
