"""Searches every file in some folders for a text, in its bytes and in the values that it holds."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def files_holding(text, *folders):
    files = {path for folder in folders for path in Path(folder).rglob("*") if path.is_file()}
    assert files, f"There is nothing to search in {folders}"
    return sorted(path for path in files if holds(text, path))


def holds(text, path):
    """Files are known by their first bytes, since a copy that is kept apart has another ending."""
    content = path.read_bytes()
    if text.encode() in content:
        return True
    if content.startswith(b"PAR1"):
        try:
            return _in_table(text, pq.ParquetFile(pa.BufferReader(content)).read())
        except (pa.ArrowException, OSError):
            return False  # half written or damaged: only its bytes can be read
    if content[8:12] == b"DUCK":
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as con:
            con.execute(f"attach '{path}' as found (read_only)")
            tables = con.execute("select schema_name, table_name from duckdb_tables()").fetchall()
            selects = (f'from found."{schema}"."{table}"' for schema, table in tables)
            return any(_in_table(text, con.execute(select).to_arrow_table()) for select in selects)
    if content.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as con:
            return any(text in line for line in con.iterdump())
    return False


def _in_table(text, table):
    plain = (pa.types.is_integer, pa.types.is_floating, pa.types.is_temporal, pa.types.is_boolean)
    columns = (column for column in table.columns if not any(is_plain(column.type) for is_plain in plain))
    return any(text in str(value) for column in columns for value in column.to_pylist())
