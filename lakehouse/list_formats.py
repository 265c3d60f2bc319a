"""The `--format` option of the commands that list."""

import sys
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any

import typer

from lakehouse.answers import formats
from lakehouse.answers.document import Document, MarkdownDocument


class ListFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"

    @property
    def is_for_people(self) -> bool:
        return self in (ListFormat.TABLE, ListFormat.MARKDOWN)

    def page(self) -> Document:
        return MarkdownDocument() if self is ListFormat.MARKDOWN else Document()

    def print_rows(self, columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> None:
        write = formats.write_json_rows if self is ListFormat.JSON else formats.write_csv_rows
        write(columns, rows, sys.stdout)


FormatOption = Annotated[
    ListFormat, typer.Option("--format", case_sensitive=False, help="json is an array of objects.")
]
