"""A query's result as a table, JSON or CSV, written as the rows arrive."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TextIO

from rich.cells import cell_len

from lakehouse.terminal import print_table, printable

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation

_BATCH_ROWS = 1000
_WIDEST_PADDING = 60
_NUMBER_TYPE = re.compile(r"u?(tiny|small|big|huge)int|u?integer|float|double|decimal")
_JSON_TYPES = ("boolean", "list", "array", "struct", "map")
# A plain negative number is no formula, and PostgreSQL's query ids are such text.
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)([\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def write_table(result: "DuckDBPyRelation", out: TextIO) -> None:
    rows = ([_one_line(cell) for cell in row] for row in _rows(result, _as_text))
    header = [_one_line(name) for name in result.columns]
    first = list(islice(rows, _BATCH_ROWS))
    if out.isatty() and len(first) < _BATCH_ROWS:
        print_table(header, first)
        return
    # Too long to lay out as a whole, or for another program: a row a line, sized by the first rows.
    widths = [min(max(map(cell_len, column)), _WIDEST_PADDING) for column in zip(header, *first, strict=True)]
    numeric = _numeric(result)
    for row in chain([header, ["-" * width for width in widths]], first, rows):
        out.write("  ".join(map(_pad, row, widths, numeric)).rstrip() + "\n")


def write_json(result: "DuckDBPyRelation", out: TextIO) -> None:
    """An array of objects. Numbers keep every digit; NaN and infinity, which JSON lacks, are null."""
    keys = [json.dumps(name) + ": " for name in _distinct(result.columns)]
    separator = "[\n"
    for row in _rows(result, _for_json):
        pairs = ", ".join(key + _json(value) for key, value in zip(keys, row, strict=True))
        out.write(f"{separator}{{{pairs}}}")
        separator = ",\n"
    out.write("[]\n" if separator == "[\n" else "\n]\n")


def write_csv(result: "DuckDBPyRelation", out: TextIO) -> None:
    numeric, rows = _numeric(result), _rows(result, _as_text)
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_csv_text, result.columns))
    for row in rows:
        writer.writerow(
            cell if number or cell is None else _csv_text(cell)
            for cell, number in zip(row, numeric, strict=True)
        )


def write_json_rows(columns: Sequence[str], rows: Sequence[Mapping[str, Any]], out: TextIO) -> None:
    """As `write_json`, for rows that have been fetched."""
    objects = ",\n".join(_json({name: row[name] for name in columns}) for row in rows)
    out.write(f"[\n{objects}\n]\n" if rows else "[]\n")


def write_csv_rows(columns: Sequence[str], rows: Sequence[Mapping[str, Any]], out: TextIO) -> None:
    """As `write_csv`, for rows that have been fetched."""

    def cell(value: object) -> object:
        if isinstance(value, bool):
            return str(value).lower()
        return _csv_text(value) if isinstance(value, str) else value

    lines = ([cell(row[name]) for name in columns] for row in rows)
    csv.writer(out, lineterminator="\n").writerows([columns, *lines])


def _rows(result: "DuckDBPyRelation", convert: Callable[[str, str], str]) -> Iterator[tuple[Any, ...]]:
    """The first rows are fetched at once, so that a query that fails has printed nothing."""
    columns = [convert(f"#{place}", type_.id) for place, type_ in enumerate(result.types, 1)]
    converted = result.project(", ".join(columns))
    first = converted.fetchmany(_BATCH_ROWS)
    later = iter(lambda: converted.fetchmany(_BATCH_ROWS), []) if first else ()
    return chain(first, chain.from_iterable(later))


def _as_text(column: str, type_id: str) -> str:
    return f"cast({column} as varchar)"


def _for_json(column: str, type_id: str) -> str:
    if _NUMBER_TYPE.fullmatch(type_id) or type_id in _JSON_TYPES:
        return column
    text = _as_text(column, type_id)
    return f"regexp_replace({text}, ' ', 'T')" if type_id.startswith("timestamp") else text


def _numeric(result: "DuckDBPyRelation") -> list[bool]:
    return [bool(_NUMBER_TYPE.fullmatch(type_.id)) for type_ in result.types]


def _one_line(cell: str | None) -> str:
    return "NULL" if cell is None else printable(cell).replace("\n", "\\n").replace("\t", "\\t")


def _pad(text: str, width: int, right: bool) -> str:
    gap = " " * (width - (len(text) if text.isascii() else cell_len(text)))
    return gap + text if right else text + gap


def _csv_text(text: str) -> str:
    safe = "\r\n".join(map(printable, text.split("\r\n")))
    return "'" + safe if _FORMULA.match(text) else safe


def _distinct(names: Sequence[str]) -> list[str]:
    """A JSON reader would keep only one of two columns with the same name."""
    seen: list[str] = []
    for name in names:
        key, number = name, 0
        while key in seen or (number and key in names):
            number += 1
            key = f"{name}_{number}"
        seen.append(key)
    return seen


def _json(value: object) -> str:
    match value:
        case float() if not math.isfinite(value):
            return "null"
        case None | bool() | int() | float() | str():
            return json.dumps(value)
        case Decimal():
            return f"{value:f}"
        case list() | tuple():
            return "[" + ", ".join(map(_json, value)) + "]"
        case dict():
            return "{" + ", ".join(f"{json.dumps(str(k))}: {_json(v)}" for k, v in value.items()) + "}"
        case date() | time():
            return json.dumps(value.isoformat())
    return json.dumps(str(value))
