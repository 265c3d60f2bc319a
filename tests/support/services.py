"""Real servers and programs for tests, and what happens when one is not installed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import pytest

from lakehouse.local.process import MissingProgramError, find_program

MISSING = "MISSING SERVICE"


def missing(reason: str) -> NoReturn:
    """Skip the test, loudly. In CI a skipped test would pass for a green one, so there it fails."""
    if os.environ.get("CI", "").lower() in ("true", "1"):
        pytest.fail(f"{MISSING}: {reason}", pytrace=False)
    pytest.skip(f"{MISSING}: {reason}")


@contextmanager
def required() -> Iterator[None]:
    """Use as `with required(), Postgres() as server:`."""
    try:
        yield
    except MissingProgramError as error:
        missing(str(error))


def program(name: str) -> Path:
    """A program from PATH or the checkout's .tools, such as mc, actionlint or chromium."""
    with required():
        return find_program(name)
