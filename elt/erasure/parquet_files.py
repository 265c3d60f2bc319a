"""Searches a parquet file, and writes it again without the text: the same rows in the same order."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from elt.archive import parquet
from elt.erasure.texts import Finder
from elt.erasure.values import Found, ProofError, Rule, differs_only_by_marks, erased

_UNREADABLE = (pa.ArrowException, OSError, UnicodeDecodeError)
# Is shown each column's name and distinct values.
Observer = Callable[[str, list[Any]], None]


def search(path: Path, finder: Finder, rule: Rule, observe: Observer | None = None) -> Found | None:
    """None if the file cannot be decoded."""
    found = Found()
    try:
        for table in _row_groups(path, only_texts=True):
            altered = np.zeros(table.num_rows, bool)
            for name in table.column_names:
                values, indices = _distinct(table[name])
                if observe:
                    observe(name, values)
                for index, value in enumerate(values):
                    if not isinstance(value, str) or finder.erase(value) != value:
                        rows = indices == index
                        if erased(value, name, finder, rule, found, int(rows.sum())) != value:
                            altered |= rows
            found.rows += int(altered.sum())
    except MemoryError:
        raise
    except _UNREADABLE:
        return None
    return found


def is_whole(path: Path) -> bool:
    try:
        return all(table.num_columns for table in _row_groups(path))
    except MemoryError:
        raise
    except _UNREADABLE:
        return False


def rewrite(path: Path, new: Path, finder: Finder, rule: Rule, key: str, keeps_footer: bool = False) -> None:
    """Raises ProofError unless the new file, as read back, differs in nothing but the text.

    An archive object names the version that it replaces, unless `keeps_footer`.
    """
    schema = _schema(path)
    tables = (
        pa.table([_erased(table[name], name, finder, rule) for name in schema.names], schema.names)
        for table in _row_groups(path)
    )
    if parquet.has_footer(path):
        footer = parquet.footer(path, key)
        this = () if keeps_footer else (parquet.sha256(path),)
        parquet.write_as(schema, tables, new, (*this, *footer.supersedes), (*this, *footer.erased_from))
    else:
        options: dict[str, Any] = {
            "compression": "zstd",
            "store_schema": False,
            "store_decimal_as_integer": True,
        }
        with pa.OSFile(str(new), "wb") as file, pq.ParquetWriter(file, schema, **options) as writer:
            for table in tables:
                writer.write_table(table.cast(schema), row_group_size=table.num_rows)
    if not is_same_but_for_marks(path, new, rule):
        raise ProofError(key)


def is_same_but_for_marks(old: Path, new: Path, rule: Rule) -> bool:
    # A field's metadata holds its id, by which DuckLake finds the column.
    if not _schema(old).remove_metadata().equals(_schema(new).remove_metadata(), check_metadata=True):
        return False
    groups = _row_groups(new)
    for before in _row_groups(old):
        after = next(groups, None)
        if after is None or after.num_rows != before.num_rows:
            return False
        if not all(_is_same(before[name], after[name], name, rule) for name in before.column_names):
            return False
    return next(groups, None) is None


def _is_same(old: pa.ChunkedArray, new: pa.ChunkedArray, name: str, rule: Rule) -> bool:
    if pa.types.is_floating(old.type):
        # Bit by bit, since NaN equals nothing.
        bits = pa.binary(old.type.byte_width)
        return bool(old.combine_chunks().view(bits).equals(new.combine_chunks().view(bits)))
    if not _may_hold_text(old.type):
        return bool(old.equals(new))
    (olds, old_indices), (news, new_indices) = _distinct(old), _distinct(new)
    pairs = (divmod(pair, len(news)) for pair in np.unique(old_indices * len(news) + new_indices).tolist())
    return all(differs_only_by_marks(olds[one], news[other], name, rule) for one, other in pairs)


def _erased(column: pa.ChunkedArray, name: str, finder: Finder, rule: Rule) -> Any:
    if not _may_hold_text(column.type):
        return column
    values, indices = _distinct(column)
    values = erased(values, name, finder, rule, Found())
    if not pa.types.is_dictionary(column.type):
        return pa.array(values, column.type)
    return pa.array(values, pa.string()).dictionary_encode().take(indices)


def _distinct(column: pa.ChunkedArray) -> tuple[list[Any], Any]:
    """Values, and each row's place among them. A repeated text is never spelt out row by row."""
    array = column.combine_chunks()
    if not pa.types.is_dictionary(array.type):
        return array.to_pylist(), np.arange(len(array))
    values = [*array.dictionary.to_pylist(), None]
    return values, pc.fill_null(array.indices, len(values) - 1).to_numpy().astype(np.int64)


def _may_hold_text(type_: pa.DataType) -> bool:
    return bool(type_ == pa.string() or pa.types.is_dictionary(type_) or pa.types.is_nested(type_))


def _schema(path: Path) -> pa.Schema:
    with pa.OSFile(str(path)) as file:
        return pq.read_schema(file)


def _row_groups(path: Path, only_texts: bool = False) -> Iterator[pa.Table]:
    with pa.OSFile(str(path)) as file:
        plain = pq.ParquetFile(file)
        schema = plain.schema_arrow
        texts = [each.name for each in schema if each.type == pa.string()]
        wanted = [each.name for each in schema if not only_texts or _may_hold_text(each.type)]
        reader = pq.ParquetFile(
            file, metadata=plain.metadata, read_dictionary=texts, page_checksum_verification=True
        )
        for group in range(reader.num_row_groups):
            if (table := reader.read_row_group(group, columns=wanted, use_threads=False)).num_rows:
                yield table
