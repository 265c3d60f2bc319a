"""Turns the CSV that `COPY` wrote into parquet, a row group at a time."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from elt import parquet
from elt.manifest import Digest
from elt.source import Spool
from elt.specs import Kind, TableSpec

_HASH, _KNOWN = "_hash", "_known"


def to_parquet(spec: TableSpec, spool: Spool, path: Path) -> Digest:
    return _write(spec, spool, _batches(spec, spool), path)


def to_parquet_by_day(spec: TableSpec, spool: Spool, folder: Path) -> dict[date, tuple[Path, Digest]]:
    """For a spool of several days, in order of time."""

    def slices() -> Iterator[tuple[date, pa.RecordBatch]]:
        for batch in _batches(spec, spool):
            start = 0
            for run in pc.value_counts(batch[spec.time_column].cast(pa.date32())).to_pylist():
                yield run["values"], batch.slice(start, run["counts"])
                start += run["counts"]

    written = {}
    for day, pairs in groupby(slices(), key=lambda pair: pair[0]):
        path = folder / f"{spec.name}-{day}.parquet"
        written[day] = path, _write(spec, spool, (batch for _, batch in pairs), path)
    return written


def _write(spec: TableSpec, spool: Spool, batches: Iterable[pa.RecordBatch], path: Path) -> Digest:
    rows = total = 0

    def row_groups() -> Iterator[pa.Table]:
        nonlocal rows, total
        for table in _gathered(batches):
            rows += table.num_rows
            total += pc.sum(table[_HASH]).as_py()
            yield _finished(spec, spool, table)

    # As read, even a registry's rows have no versions yet.
    parquet.write(TableSpec(spec.name, Kind.APPEND_ONLY, spec.columns), row_groups(), path)
    return Digest(rows, total)


def _batches(spec: TableSpec, spool: Spool) -> Iterator[pa.RecordBatch]:
    size = spool.path.stat().st_size
    if size == 0:
        return
    types = {column.name: parquet.ARROW_TYPES[column.type] for column in spec.columns}
    types |= {_HASH: pa.int64(), _KNOWN: pa.int32()}
    # A block must hold a whole row, and only the small tables have texts of unbounded length.
    block_size = min(size + 1, 1 << 18 if spec.big else 1 << 24)
    with pa.OSFile(str(spool.path)) as file:
        yield from csv.open_csv(
            file,
            csv.ReadOptions(column_names=list(types), block_size=block_size, use_threads=False),
            csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            # PostgreSQL writes NULL as nothing and the empty string as "".
            csv.ConvertOptions(
                column_types=types,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
                true_values=["t"],
                false_values=["f"],
            ),
        )


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    rows = 0
    for batch in batches:
        held.append(batch)
        rows += batch.num_rows
        if rows >= parquet.ROW_GROUP:
            yield pa.Table.from_batches(held).combine_chunks()
            held, rows = [], 0
    if rows:
        yield pa.Table.from_batches(held).combine_chunks()


def _finished(spec: TableSpec, spool: Spool, table: pa.Table) -> pa.Table:
    """With its texts put back, and sorted by series: counters then differ little from row to row."""

    def restored(table: pa.Table, name: str, position: int) -> pa.Table:
        if not spool.known:
            return table
        values = pa.array([pair[position] for pair in spool.known], pa.string()).take(table[_KNOWN])
        if table[_KNOWN].null_count:
            values = pc.coalesce(values, table[name])
        return table.set_column(table.schema.get_field_index(name), name, values)

    if spec.series:
        table = restored(table, spec.series[0], 0)
        # Numbers sort far faster than strings. The sort is stable, so time stays in order.
        codes = {name: table[name].combine_chunks().dictionary_encode().indices for name in spec.series}
        table = table.take(pc.sort_indices(pa.table(codes), [(name, "ascending") for name in codes]))
        table = restored(table, spec.repeated_text, 1)
    return table.append_column("revision", pa.repeat(pa.scalar(0, pa.int32()), table.num_rows))
