"""Results go to standard output; logs and progress bars to standard error."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from lakehouse.redaction import redact

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Escape control characters, so that text from the source cannot move the cursor or recolour it."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(text: str = "") -> None:
    out.print(printable(text), soft_wrap=True)


def tell(text: str) -> None:
    """A line on standard error."""
    err.print(printable(redact(text)), soft_wrap=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    if out.is_terminal:
        out.print(table)
        return
    # Output for a file or a pipe is not wrapped.
    for line in Console(width=100_000).render_lines(table, pad=False):
        print("".join(segment.text for segment in line).rstrip())


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar, on a terminal only, that the yielded `report(done, total)` moves."""
    columns = (TextColumn(f"{label:<10}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=err, disable=not err.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _to_standard_error(level: int, text: str) -> None:
    tell(f"{logging.getLevelName(level).lower()}: {text}" if level > logging.INFO else text)


class _Handler(logging.Handler):
    def __init__(self, write: Callable[[int, str], None]) -> None:
        super().__init__()
        self.write = write

    def emit(self, record: logging.LogRecord) -> None:
        # A log on a full disk must not stop the run.
        with suppress(OSError):
            self.write(record.levelno, printable(redact(self.format(record))))


def start_logging(debug: bool, write: Callable[[int, str], None] = _to_standard_error) -> None:
    # Else a library whose log file is on a full disk prints a traceback for every line.
    logging.raiseExceptions = debug
    for package in ("lakehouse", "elt", "gate", "publish"):
        logger = logging.getLogger(package)
        logger.handlers = [_Handler(write)]
        logger.setLevel(logging.DEBUG if debug else logging.INFO)
        logger.propagate = False
