"""The functions that `lakehouse` exports. They import libraries when called, to keep the import quick."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from numbers import Integral
from os import PathLike, fspath
from typing import TYPE_CHECKING

from elt.errors import LakehouseError, UsageError
from elt.storage.modes import closed_to_others
from lakehouse.failures import classify
from lakehouse.redaction import redact

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Overrides = Mapping[str, str | PathLike[str]]


@dataclass(frozen=True)
class RunResult:
    """What a successful run did."""

    rows_archived: int
    """How many rows were new to the archive."""
    days_published: tuple[date, ...]
    """The days that were added to the lake or changed in it, oldest first."""
    lake_version: int
    """The version of the lake that holds this run's tables. Pass it to `connect` as `at`."""


@contextmanager
def connect(at: int | None = None, *, env: Overrides | None = None) -> Iterator["DuckDBPyConnection"]:
    """Open the lake read-only, for the length of a `with` block. Its tables need no prefix.

    Args:
        at: An earlier version of the lake, such as a `lake_version` in pipeline_run_log.
        env: Settings by name. They override the environment and `.env`.

    Raises:
        LakehouseError: The lake cannot be opened. Errors in your own statements stay DuckDB's.
    """
    from lakehouse.config.settings import load_settings
    from publish import lake

    if at is not None and (isinstance(at, bool) or not isinstance(at, Integral) or not 0 <= at < 2**63):
        raise UsageError(f"at={at!r} is not a version of the lake. `from snapshots()` lists the versions.")
    stack = ExitStack()
    with _as_lakehouse_errors(), closed_to_others():
        con = stack.enter_context(lake.connect(load_settings(_environment(env)).lake, at=at))
    # Not `with stack`: `lake.connect` would report the caller's own I/O errors as failures of the lake.
    try:
        yield con
    finally:
        stack.close()


def run(
    first: date | str | None = None, last: date | str | None = None, *, env: Overrides | None = None
) -> RunResult:
    """Archive, gate, build and publish, with the same run record and alerts as `lakehouse run`.

    dbt keeps global state, so a process should make only one call at a time.

    Args:
        first: The first UTC day, as a date or as YYYY-MM-DD. By default, every day that is new or changed.
        last: The last UTC day, inclusive. By default, yesterday.
        env: Settings by name. They override the environment and `.env`.

    Raises:
        RefusedError: The gate holds a day. The other days have been published.
        LakehouseError: Any other failure. Its subclass says whether trying again can help.
    """
    from lakehouse.config.dates import parse_range
    from lakehouse.config.settings import load_settings_leniently
    from lakehouse.pipeline import chain

    with _as_lakehouse_errors(), closed_to_others():
        days = parse_range(*(None if day is None else str(day) for day in (first, last)))
        reports = chain.run(load_settings_leniently(_environment(env)), *days)
    published = [report for report in reports if report.stage == "publish"][-1]
    assert published.lake_version is not None
    rows = sum(sum(report.rows_added.values()) for report in reports)
    return RunResult(rows, tuple(published.days), published.lake_version)


def _environment(overrides: Overrides | None) -> dict[str, str]:
    from lakehouse.config.settings import read_environment

    given = {
        name: "" if value is None else fspath(value) if isinstance(value, PathLike) else str(value)
        for name, value in (overrides or {}).items()
    }
    return read_environment() | given


@contextmanager
def _as_lakehouse_errors() -> Iterator[None]:
    """Raise every failure as a LakehouseError, with no secret in its message."""
    try:
        yield
    except LakehouseError as error:
        if (message := redact(str(error))) != str(error):
            error.args = (message,)
        raise
    except Exception as error:
        failure = classify(error)
        raise type(failure)(redact(str(failure))) from error
