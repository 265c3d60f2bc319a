"""Turns what `COPY` wrote into parquet, a row group at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from elt.archive import parquet
from elt.archive.manifest import Digest
from elt.archive.odd_rows import OddRow
from elt.source import binary_copy
from elt.source.encoding import Decoder
from elt.source.reader import Spool
from elt.source.screening import MAX_TEXT_BYTES, Screen
from elt.specs import Kind, TableSpec

_HASH = "_hash"
_BLOCK_BYTES = 1 << 18
# CSV repeats each text in full, so its row groups are limited in bytes too.
_CSV_GROUP_BYTES = 4 << 20
_ODD_ROWS_HELD = 20_000

# Rows, and the sum of their hashes.
Hashed = tuple[pa.RecordBatch, int]
# Called with the odd rows, which the parquet file leaves out.
OnOdd = Callable[[Sequence[OddRow]], None]


def to_parquet(spec: TableSpec, spool: Spool, path: Path, on_odd: OnOdd = lambda rows: None) -> Digest:
    """The digest is of all the rows that the source sent, the odd ones included."""
    converter = _Converter(spec, spool, on_odd)
    if spool.by_series:
        return converter.write_series(path)
    return converter.write_csv(converter.csv_batches(), path)


def to_parquet_by_day(
    spec: TableSpec, spool: Spool, folder: Path, on_odd: OnOdd = lambda rows: None
) -> dict[date, tuple[Path, Digest]]:
    """For a spool of several days, in order of time."""
    converter = _Converter(spec, spool, on_odd)

    def slices() -> Iterator[tuple[date, pa.RecordBatch]]:
        for batch in converter.csv_batches():
            start = 0
            for run in pc.value_counts(batch[spec.time_column].cast(pa.date32())).to_pylist():
                yield run["values"], batch.slice(start, run["counts"])
                start += run["counts"]

    written = {}
    for day, pairs in groupby(slices(), key=lambda pair: pair[0]):
        path = folder / f"{spec.name}-{day}.parquet"
        written[day] = path, converter.write_csv((batch for _, batch in pairs), path)
    return written


class _Converter:
    def __init__(self, spec: TableSpec, spool: Spool, on_odd: OnOdd) -> None:
        self.spec, self.spool, self.on_odd = spec, spool, on_odd
        self.screen = spool.screen or Screen(spec)
        # Of the file that is being written.
        self._digest, self._odd = Digest(), list[OddRow]()

    def write_csv(self, batches: Iterable[pa.RecordBatch], path: Path) -> Digest:
        groups = _row_groups(map(self._screened, batches), _CSV_GROUP_BYTES)
        return self._write(map(self._sorted_by_series, groups), path)

    def write_series(self, path: Path) -> Digest:
        return self._write(_row_groups(self._series()), path)

    def csv_batches(self) -> Iterator[pa.RecordBatch]:
        as_bytes = self.screen.times | {column.name for column in self.spec.texts}
        types = {
            column.name: pa.binary() if column.name in as_bytes else parquet.ARROW_TYPES[column.type]
            for column in self.spec.columns
        } | {_HASH: pa.int64()}
        parsing = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
        # PostgreSQL writes NULL as nothing and the empty string as "".
        converting = csv.ConvertOptions(
            column_types=types,
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            true_values=["t"],
            false_values=["f"],
        )
        for block in _csv_blocks(self.spool):
            reading = csv.ReadOptions(column_names=list(types), block_size=len(block) + 1, use_threads=False)
            yield from csv.read_csv(pa.BufferReader(block), reading, parsing, converting).to_batches()

    def _screened(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        self._count((batch, sum(batch[_HASH].to_numpy().tolist())))
        return self._without_odd_rows(batch.drop_columns(_HASH))

    def _series(self) -> Iterator[pa.RecordBatch]:
        """A batch for each series, with each of its texts as a dictionary of one value."""
        for *fields, numbers_hash, texts_hash in binary_copy.read_rows(self.spool.open()):
            sent = dict(zip(self.spec.names, fields, strict=True))
            columns = {c.name: binary_copy.array(sent[c.name] or b"", c.type) for c in self.spec.numbers}
            total, factor = (int.from_bytes(each or b"", signed=True) for each in (numbers_hash, texts_hash))
            self._count((pa.record_batch(columns), total * factor))
            every_row = np.zeros(len(columns["id"]), np.int32)
            ordinary = not columns["id"].null_count and all(_is_usable(sent[c.name]) for c in self.spec.texts)
            for name in (column.name for column in self.spec.texts):
                value: str | bytes | None = sent[name]
                if ordinary and self.screen.rewriter and name in self.spec.free_texts:
                    value = self.screen.rewriter.text(
                        name, _text(sent[name]), columns["instance_id"][0].as_py()
                    )
                text = pa.array([value], pa.string() if ordinary else pa.binary())
                columns[name] = (text.dictionary_encode() if ordinary else text).take(every_row)
            batch = pa.record_batch(columns)
            yield batch if ordinary else _dictionary_encoded(self._without_odd_rows(batch))

    def _count(self, hashed: Hashed) -> None:
        self._digest = Digest(self._digest.rows + hashed[0].num_rows, self._digest.hash + hashed[1])

    def _without_odd_rows(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        batch, odd = self.screen.split(batch)
        self._odd += odd
        if len(self._odd) >= _ODD_ROWS_HELD:
            self._pass_on_odd_rows()
        return batch

    def _pass_on_odd_rows(self) -> None:
        if self._odd:
            self.on_odd(self._odd)
            self._odd = []

    def _sorted_by_series(self, table: pa.Table) -> pa.Table:
        """Counters then differ little from row to row, and compress well."""
        if not self.spec.series:
            return table
        # Numbers sort far faster than strings. The sort is stable, so time stays in order.
        codes = {name: table[name].combine_chunks().dictionary_encode().indices for name in self.spec.series}
        return table.take(pc.sort_indices(pa.table(codes), [(name, "ascending") for name in codes]))

    def _write(self, groups: Iterable[pa.Table], path: Path) -> Digest:
        self._digest = Digest()
        # As read, even a registry's rows have no versions yet.
        spec = TableSpec(self.spec.name, Kind.APPEND_ONLY, self.spec.columns)
        parquet.write(spec, map(parquet.with_first_revision, groups), path)
        self._pass_on_odd_rows()
        return self._digest


def _text(sent: bytes | None) -> str | None:
    return None if sent is None else sent.decode()


def _is_usable(text: bytes | None) -> bool:
    return text is None or (len(text) <= MAX_TEXT_BYTES and Decoder().decode(text) is not None)


def _dictionary_encoded(batch: pa.RecordBatch) -> pa.RecordBatch:
    columns = [each.dictionary_encode() if each.type == pa.string() else each for each in batch.columns]
    return pa.record_batch(columns, batch.schema.names)


def _row_groups(batches: Iterable[pa.RecordBatch], max_bytes: int | None = None) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        held.append(batch)
        rows, size = rows + batch.num_rows, size + (batch.nbytes if max_bytes else 0)
        if rows >= parquet.ROW_GROUP or (max_bytes and size >= max_bytes):
            yield pa.Table.from_batches(held).combine_chunks()
            held, rows, size = [], 0, 0
    if rows:
        yield pa.Table.from_batches(held).combine_chunks()


def _csv_blocks(spool: Spool) -> Iterator[bytearray]:
    """Blocks of whole rows, however long a row is.

    Arrow's own blocks fail on a long row, and lose a text's line feed if one ends between a CR and that LF.
    """
    with spool.open() as file:
        while block := bytearray(file.read(_BLOCK_BYTES) + file.readline()):
            quotes = block.count(b'"')
            while quotes % 2 and (line := file.readline()):
                block += line
                quotes += line.count(b'"')
            yield block
