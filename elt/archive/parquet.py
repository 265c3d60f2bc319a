"""The archive's file format: declared schemas, zstd, page checksums, and a footer with the lineage."""

import hashlib
import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from elt.specs import TableSpec, Type
from elt.storage.records import FORMAT_VERSION, check_version

# Rows held and sorted at once: a little over one instance's day of queries.
ROW_GROUP = 150_000

ARROW_TYPES = {
    Type.BIGINT: pa.int64(),
    Type.INT: pa.int32(),
    Type.FLOAT: pa.float64(),
    Type.BOOL: pa.bool_(),
    Type.TEXT: pa.string(),
    Type.TIMESTAMP: pa.timestamp("us"),
}
_ENCODED_TEXT = pa.dictionary(pa.int32(), pa.string())
_FOOTER = b"dbtower_lakehouse"
_LINEAGE_KEPT = 8
# Reading every column takes memory, so threads take turns at it.
_reading_whole = threading.Lock()


@dataclass(frozen=True)
class Footer:
    rows: int
    # Checksums of the versions that this one grew from, newest first.
    supersedes: tuple[str, ...]
    # Those of them that have the same rows, but for a text that was erased.
    erased_from: tuple[str, ...] = ()


def schema(spec: TableSpec) -> pa.Schema:
    """`revision` numbers the distinct rows kept under one id, from 0."""
    fields = [(column.name, ARROW_TYPES[column.type]) for column in spec.columns]
    versions = [] if spec.dated else [("seen_at", pa.timestamp("us")), ("is_deleted", pa.bool_())]
    return pa.schema([*fields, ("revision", pa.int32()), *versions])


def write(spec: TableSpec, tables: Iterable[pa.Table], path: Path, supersedes: Sequence[str] = ()) -> None:
    """A row group per table, in the order given."""
    write_as(schema(spec), tables, path, supersedes)


def write_as(
    declared: pa.Schema,
    tables: Iterable[pa.Table],
    path: Path,
    supersedes: Sequence[str],
    erased_from: Sequence[str] = (),
) -> None:
    texts = [field.name for field in declared if field.type == pa.string()]
    encodings = {
        field.name: "BYTE_STREAM_SPLIT" if field.type == pa.float64() else "DELTA_BINARY_PACKED"
        for field in declared
        if field.type not in (pa.string(), pa.bool_())
    }
    # Texts that come as a dictionary are stored as they are, never spelt out row by row.
    for name in texts:
        declared = declared.set(declared.get_field_index(name), pa.field(name, _ENCODED_TEXT))
    with (
        pa.OSFile(str(path), "wb") as file,
        pq.ParquetWriter(
            file,
            declared,
            compression="zstd",
            compression_level=3,
            use_dictionary=texts,
            column_encoding=encodings,
            write_statistics=list(encodings),
            write_page_checksum=True,
            store_schema=False,
        ) as writer,
    ):
        for table in tables:
            if table.num_rows:
                writer.write_table(table.select(declared.names).cast(declared))
        footer = {"format_version": FORMAT_VERSION, "supersedes": list(supersedes[:_LINEAGE_KEPT])}
        if erased_from:
            footer["erased_from"] = list(erased_from[:_LINEAGE_KEPT])
        writer.add_key_value_metadata({_FOOTER: json.dumps(footer)})


def with_first_revision(table: pa.Table) -> pa.Table:
    return table.append_column("revision", pa.repeat(pa.scalar(0, pa.int32()), table.num_rows))


def read(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """Row group by row group, checking each page's CRC."""
    with pa.OSFile(str(path)) as file:
        parquet = pq.ParquetFile(file, page_checksum_verification=True)
        for group in range(parquet.num_row_groups):
            yield parquet.read_row_group(group, columns=columns, use_threads=False)


def footer(path: Path, what: str) -> Footer:
    with pa.OSFile(str(path)) as file:
        metadata = pq.ParquetFile(file).metadata
    ours = json.loads((metadata.metadata or {})[_FOOTER])
    check_version(ours["format_version"], what)
    return Footer(metadata.num_rows, tuple(ours["supersedes"]), tuple(ours.get("erased_from", ())))


def has_footer(path: Path) -> bool:
    """Whether a parquet file is one of the archive's."""
    with pa.OSFile(str(path)) as file:
        return _FOOTER in (pq.ParquetFile(file).metadata.metadata or {})


def intact_footer(path: Path, what: str) -> Footer | None:
    """The footer, if the file is one of ours and every page of it reads back."""
    try:
        found = footer(path, what)
        with _reading_whole:
            return found if sum(table.num_rows for table in read(path)) == found.rows else None
    except (pa.ArrowException, OSError, KeyError, ValueError):
        return None


def id_range(path: Path) -> tuple[int, int]:
    with pa.OSFile(str(path)) as file:
        metadata = pq.ParquetFile(file).metadata
    # Every spec's first column is its id.
    bounds = [metadata.row_group(group).column(0).statistics for group in range(metadata.num_row_groups)]
    return min(bound.min for bound in bounds), max(bound.max for bound in bounds)


def has_repeated_ids(path: Path) -> bool:
    ids, filled = np.empty(footer(path, path.name).rows, np.int64), 0
    for table in read(path, ["id"]):
        ids[filled : filled + table.num_rows] = table["id"].to_numpy()
        filled += table.num_rows
    ids.sort()
    return bool((ids[1:] == ids[:-1]).any())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
