"""Rows that were set aside as text, and their way back into the main object."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from elt.archive import parquet
from elt.archive.layout import MISSING, Partition
from elt.archive.objects import ArchivedDay, new_file
from elt.archive.union import Union, scratch_database
from elt.specs import Kind
from elt.sql import read_parquet


def settle(archived: ArchivedDay, aside: Partition, promote: bool) -> int:
    """Move in the rows that now can, and count those left. Returns how many moved."""
    main = aside.twin(aside=False)
    if aside in archived.damaged or main in archived.damaged:
        return 0
    current = archived.fetch(main) if main in archived.entries else None
    texts, rows = new_file(archived.scratch), new_file(archived.scratch)
    stranded = _write_stranded(aside, archived.fetch(aside), current, texts)
    moved = 0
    if promote and stranded and _convert(aside, texts, rows):
        with scratch_database(archived.scratch) as con:
            union = Union(con, main.spec, current, rows)
            merged = new_file(archived.scratch)
            union.write(merged, archived.lineage(main, current) if current else ())
        archived.put(main, merged, archived.entries[main].source_digest if current else None)
        moved, stranded = union.added, 0
    archived.entries[aside] = replace(archived.entries[aside], stranded=stranded)
    return moved


def _write_stranded(aside: Partition, saved: Path, main: Path | None, path: Path) -> int:
    rows = f"from {read_parquet([saved])} a"
    if main:
        rows += f" anti join {read_parquet([main])} b on a.id = b.id::varchar"
    with scratch_database(path.parent) as con:
        batches = con.execute(rows).to_arrow_reader(parquet.ROW_GROUP)
        parquet.write(aside.stored_spec, (pa.Table.from_batches([batch]) for batch in batches), path)
    return parquet.footer(path, aside.key).rows


def _convert(aside: Partition, texts: Path, path: Path) -> bool:
    """All or nothing: no needed column was missing, and every value reads exactly as its declared type."""
    optional = {column.name for column in aside.spec.columns if column.optional}

    def tables() -> Iterator[pa.Table]:
        for table in parquet.read(texts):
            lacked = {
                name for names in table[MISSING].unique().to_pylist() for name in names.split(",") if name
            }
            if not lacked <= optional:
                raise pa.ArrowInvalid("a needed column was missing")
            yield table

    try:
        # Writing casts to the declared schema, and Arrow's casts refuse to round.
        parquet.write(replace(aside.spec, kind=Kind.APPEND_ONLY), tables(), path)
    except pa.ArrowInvalid:
        return False
    return True
