"""Quoting for the places where SQL takes no bound parameter."""

import glob
from collections.abc import Iterable
from pathlib import Path


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def read_parquet(paths: Iterable[Path]) -> str:
    """A DuckDB scan of exactly these files, whatever `*`, `[` or `=` their folders' names hold."""
    files = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{files}], hive_partitioning = false)"
