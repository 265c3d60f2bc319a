"""A comparison for the terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from lakehouse.answers.compare.reading import Comparison
from lakehouse.answers.compare.tables import Table, amount, observed, tables
from lakehouse.answers.document import one_line
from publish.dashboards.model import Kind


def lines(comparison: Comparison, top: int, width: int | None) -> Iterator[str]:
    """Sentences are wrapped at `width`, if there is one."""

    def paragraph(text: str, indent: str = "") -> str:
        text = one_line(text)
        if width is None:
            return indent + text
        wrapper = textwrap.TextWrapper(width, indent, " " * len(indent), break_on_hyphens=False)
        return wrapper.fill(text)

    yield paragraph(f"Two periods of {comparison.subject}. Hours are in {comparison.zone}, and days are UTC.")
    for period, row in comparison.sides:
        yield paragraph(f"{period.describe(comparison.zone)}: {observed(row)}", f"{row['side'].title():<8}")
    yield ""
    yield from map(paragraph, comparison.summary)
    if comparison.notes:
        yield ""
        yield from (paragraph(note, "Note: ") for note in comparison.notes)
    if parts := comparison.rows["parts"]:
        changes = [(row["part"], row["part_ms_per_hour"]) for row in parts]
        changes.append(("in all", comparison.rows["database_time"][0]["change_ms_per_hour"]))
        yield "\nThe change in database time, per hour"
        yield from _aligned([(name, amount(ms, Kind.DURATION, True)) for name, ms in changes], (False, True))
    for table in tables(comparison, top):
        if table.rows:
            yield f"\n{table.section.title}"
            yield from _table(table)
        else:
            yield f"\n{table.section.title}: {table.empty[0].lower()}{table.empty[1:]}"


def _table(table: Table) -> Iterator[str]:
    header, *rows = _aligned([table.header, *(cells for cells, _ in table.rows)], table.is_number)
    yield header
    for row, (_, details) in zip(rows, table.rows, strict=True):
        yield row
        yield from (f"      {one_line(line)}" for line in details)
    if table.rest:
        yield f"  {table.rest}"


def _aligned(rows: Sequence[Sequence[str]], is_number: Sequence[bool]) -> Iterator[str]:
    cleaned = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cleaned, strict=True)]
    for row in cleaned:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = (
            gap + cell if right else cell + gap for cell, gap, right in zip(row, gaps, is_number, strict=True)
        )
        yield ("  " + "  ".join(cells)).rstrip()
