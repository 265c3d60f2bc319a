"""Cuts a table's files into slices of a few instances. dbt_project/macros/slices.sql builds one at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from elt import days
from elt.specs import TableSpec

# Rows of one slice, those of the day before included: enough to outweigh planning the statement.
SLICE_ROWS = 4_000_000
# What the counter rule needs in order not to spill.
_BYTES_A_ROW = 280
# With only a few samples of each key a day, a row takes this many times the memory.
_SPARSE_WEIGHT = 6


@dataclass(frozen=True)
class Slice:
    files: Sequence[Path]
    # The days to build from them. The files also hold the day before the first.
    first_day: date = date.min
    last_day: date = date.max


@dataclass(frozen=True)
class _File:
    path: Path
    instance: int
    day: date
    rows: int


def cut(spec: TableSpec, paths: Sequence[Path], memory_bytes: int) -> list[Slice]:
    """Slices of about one size. An instance is in only one, unless it is too large and is cut by days."""
    files = [file for path in paths if (file := _describe(spec, path))]
    if len(files) < len(paths):
        return [Slice(paths)]
    is_sparse = spec.sampling and spec.sampling.every > timedelta(hours=1)
    most = min(SLICE_ROWS, memory_bytes // _BYTES_A_ROW) // (_SPARSE_WEIGHT if is_sparse else 1)
    instances = _grouped(files, lambda file: file.instance)
    whole = _packed([own for own in instances if _rows(own) <= most], most)
    return [
        *(Slice([file.path for file in part]) for part in whole),
        *(each for own in instances if _rows(own) > most for each in _by_days(own, most)),
    ]


def _by_days(files: Sequence[_File], most: int) -> Iterator[Slice]:
    for part in _packed(_grouped(files, lambda file: file.day), most):
        first, last = part[0].day, part[-1].day
        yield Slice([file.path for file in files if first - days.DAY <= file.day <= last], first, last)


def _grouped(files: Iterable[_File], key: Callable[[_File], Any]) -> list[list[_File]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return [groups[each] for each in sorted(groups)]


def _packed(groups: Sequence[Sequence[_File]], most: int) -> list[list[_File]]:
    """The groups in their order, joined into as many even parts as it takes to average `most` rows."""
    total, before = sum(map(_rows, groups)), 0
    parts: dict[int, list[_File]] = defaultdict(list)
    for group in groups:
        parts[before * -(-total // most) // total] += group
        before += _rows(group)
    return list(parts.values())


def _rows(files: Iterable[_File]) -> int:
    return sum(file.rows for file in files)


def _describe(spec: TableSpec, path: Path) -> _File | None:
    """None unless the file's footer shows it to be of one instance and one day, as the archive's are."""
    with pa.OSFile(str(path)) as file:
        footer = pq.read_metadata(file)

    def bounds(name: str) -> set[Any]:
        column = footer.schema.names.index(name)
        found = [footer.row_group(group).column(column).statistics for group in range(footer.num_row_groups)]
        if all(each and each.has_min_max and each.null_count == 0 for each in found):
            return {value for each in found for value in (each.min, each.max)}
        return set()

    instances, dates = bounds("instance_id"), {moment.date() for moment in bounds(spec.time_column)}
    if len(instances) == len(dates) == 1:
        return _File(path, instances.pop(), dates.pop(), footer.num_rows)
    return None
