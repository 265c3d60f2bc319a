"""Keeps a failure to read one table from stopping the work on the others."""

import re
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager

import pyarrow as pa

from elt.errors import FormatError, LakehouseError, StatementTimeoutError, TransientError, first_line


@contextmanager
def isolated(table: str, failures: MutableMapping[str, LakehouseError]) -> Iterator[None]:
    """Note the table's first error in `failures`. Only an error that affects every table is raised."""
    try:
        yield
    except LakehouseError as error:
        if isinstance(error, TransientError | FormatError) and not isinstance(error, StatementTimeoutError):
            raise
        failures.setdefault(table, error)
    except pa.ArrowInvalid as error:
        # After this, Arrow quotes the whole row with its texts.
        cause = re.sub(r"(?<=columns, got )(\d+):.*", r"\1", first_line(error))
        failures.setdefault(table, LakehouseError(f"A value in {table} cannot be archived: {cause}"))
