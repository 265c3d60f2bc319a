"""Cuts a table's files into slices of a few instances. dbt_project/macros/slices.sql builds one at a time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

# Rows of one slice, those of the day before included: enough to outweigh planning the statement.
SLICE_ROWS = 4_000_000


def cut(files: Sequence[Path]) -> list[list[Path]]:
    """As few slices as will do, of about one size. All of an instance's files are in the same one."""
    paths: dict[int, list[Path]] = defaultdict(list)
    rows: Counter[int] = Counter()
    for path in files:
        instance, count = _contents(path)
        if instance is None:
            return [list(files)]
        paths[instance].append(path)
        rows[instance] += count
    total, before = rows.total(), 0
    wanted = -(-total // SLICE_ROWS)
    slices: dict[int, list[Path]] = defaultdict(list)
    for instance in sorted(paths):
        slices[before * wanted // total] += paths[instance]
        before += rows[instance]
    return list(slices.values())


def _contents(path: Path) -> tuple[int | None, int]:
    """The file's instance, unless its footer leaves room for several, and its number of rows."""
    with pa.OSFile(str(path)) as file:
        footer = pq.read_metadata(file)
    column = footer.schema.names.index("instance_id")
    bounds = [footer.row_group(group).column(column).statistics for group in range(footer.num_row_groups)]
    if not all(each and each.has_min_max and each.null_count == 0 for each in bounds):
        return None, footer.num_rows
    ids = {value for each in bounds for value in (each.min, each.max)}
    return ids.pop() if len(ids) == 1 else None, footer.num_rows
