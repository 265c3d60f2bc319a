"""Turns what `COPY` wrote into parquet, a row group at a time."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from elt.archive import parquet
from elt.archive.manifest import Digest
from elt.source import binary_copy
from elt.source.reader import Spool
from elt.specs import Kind, TableSpec

_HASH = "_hash"
# Ends a row group early where long texts come in full.
_HELD_BYTES = 4 << 20

# Rows, and the sum of their hashes.
Hashed = tuple[pa.RecordBatch, int]


def to_parquet(spec: TableSpec, spool: Spool, path: Path) -> Digest:
    batches = _series(spec, spool.path) if spool.by_series else map(_hashed, _csv_batches(spec, spool.path))
    return _write(spec, batches, path)


def to_parquet_by_day(spec: TableSpec, spool: Spool, folder: Path) -> dict[date, tuple[Path, Digest]]:
    """For a spool of several days, in order of time."""

    def slices() -> Iterator[tuple[date, pa.RecordBatch]]:
        for batch in _csv_batches(spec, spool.path):
            start = 0
            for run in pc.value_counts(batch[spec.time_column].cast(pa.date32())).to_pylist():
                yield run["values"], batch.slice(start, run["counts"])
                start += run["counts"]

    written = {}
    for day, pairs in groupby(slices(), key=lambda pair: pair[0]):
        path = folder / f"{spec.name}-{day}.parquet"
        written[day] = path, _write(spec, (_hashed(batch) for _, batch in pairs), path)
    return written


def _write(spec: TableSpec, batches: Iterable[Hashed], path: Path) -> Digest:
    digest = Digest()

    def row_groups() -> Iterator[pa.Table]:
        nonlocal digest
        held: list[pa.RecordBatch] = []
        written = size = 0
        for batch, total in batches:
            held.append(batch)
            digest = Digest(digest.rows + batch.num_rows, digest.hash + total)
            size += batch.nbytes if _HASH in batch.schema.names else 0
            if digest.rows - written >= parquet.ROW_GROUP or size >= _HELD_BYTES:
                yield _row_group(spec, held)
                held, written, size = [], digest.rows, 0
        if held:
            yield _row_group(spec, held)

    # As read, even a registry's rows have no versions yet.
    parquet.write(TableSpec(spec.name, Kind.APPEND_ONLY, spec.columns), row_groups(), path)
    return digest


def _row_group(spec: TableSpec, batches: list[pa.RecordBatch]) -> pa.Table:
    """Sorted by series: counters then differ little from row to row."""
    table = pa.Table.from_batches(batches).combine_chunks()
    if spec.series and _HASH in table.column_names:
        # Numbers sort far faster than strings. The sort is stable, so time stays in order.
        codes = {name: table[name].combine_chunks().dictionary_encode().indices for name in spec.series}
        table = table.take(pc.sort_indices(pa.table(codes), [(name, "ascending") for name in codes]))
    return table.append_column("revision", pa.repeat(pa.scalar(0, pa.int32()), table.num_rows))


def _series(spec: TableSpec, path: Path) -> Iterator[Hashed]:
    for *fields, numbers_hash, texts_hash in binary_copy.rows(path):
        sent = dict(zip(spec.names, fields, strict=True))
        columns = {each.name: binary_copy.array(sent[each.name] or b"", each.type) for each in spec.numbers}
        every_row = np.zeros(len(columns["id"]), np.int32)
        for each in spec.texts:
            columns[each.name] = pa.array([sent[each.name]], pa.string()).dictionary_encode().take(every_row)
        total, factor = (int.from_bytes(each or b"", signed=True) for each in (numbers_hash, texts_hash))
        yield pa.record_batch(columns), total * factor


def _hashed(batch: pa.RecordBatch) -> Hashed:
    return batch, sum(batch[_HASH].to_numpy().tolist())


def _csv_batches(spec: TableSpec, path: Path) -> Iterator[pa.RecordBatch]:
    size = path.stat().st_size
    if size == 0:
        return
    types = {column.name: parquet.ARROW_TYPES[column.type] for column in spec.columns} | {_HASH: pa.int64()}
    # A block must hold a whole row, and only the small tables have texts of unbounded length.
    block_size = min(size + 1, 1 << 18 if spec.big else 1 << 24)
    with pa.OSFile(str(path)) as file:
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
