"""Rewriting one file, and the proof that comes before it takes the old one's place."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from elt.erasure import other_files, parquet_files
from elt.erasure.texts import Sought
from elt.erasure.values import ProofError, in_tables

TEXT = "kim@example.com"
ROWS = f"""select * from (values
    (1, 'to {TEXT}', '{TEXT}', 'nan'::double, 1.5::decimal(18, 3), ['cc {TEXT}', null], date '2026-03-04'),
    (2, null, 'q2', null, null, null, null),
    (3, 'to ann', 'q3', -0.0::double, 2, [], null)
) t(id, query_text, query_id, ms, share, notes, dt)"""


@pytest.fixture
def old(tmp_path):
    duckdb.sql(f"copy ({ROWS}) to '{tmp_path}/old' (format parquet, field_ids 'auto')")
    return tmp_path / "old"


def test_a_file_keeps_its_types_field_ids_and_every_other_value(old, tmp_path):
    found = parquet_files.search(old, Sought(TEXT), in_tables)
    assert (found.rows, found.columns, found.kept) == (1, {"query_text": 1, "notes": 1}, {"query_id": 1})
    parquet_files.rewrite(old, tmp_path / "new", Sought(TEXT), in_tables, "key")
    expected = duckdb.sql(ROWS.replace(f" {TEXT}", " [erased]"))
    new = duckdb.read_parquet(str(tmp_path / "new"))
    assert (new.types, repr(new.fetchall())) == (expected.types, repr(expected.fetchall()))
    ids = "select field_id from parquet_schema('{}') where field_id is not null"
    assert duckdb.sql(ids.format(tmp_path / "new")).fetchall() == duckdb.sql(ids.format(old)).fetchall()


@pytest.mark.parametrize(
    "fault",
    [
        lambda table: table.slice(1),
        lambda table: table.take([1, 0, 2]),
        lambda table: table.set_column(3, table.field(3), pa.array([1.0, None, 0.0])),
        lambda table: table.set_column(1, table.field(1), pa.array(["to [erased]", None, "to bob"])),
        lambda table: table.set_column(2, table.field(2), pa.array(["[erased]", "q2", "q3"])),
    ],
)
def test_a_writer_that_changes_anything_else_is_caught(old, tmp_path, monkeypatch, fault):
    write = pq.ParquetWriter.write_table
    monkeypatch.setattr(pq.ParquetWriter, "write_table", lambda self, table, **_: write(self, fault(table)))
    with pytest.raises(ProofError):
        parquet_files.rewrite(old, tmp_path / "new", Sought(TEXT), in_tables, "key")


def test_a_damaged_object_loses_the_text_inside_its_compressed_page_and_nothing_else(tmp_path):
    texts = [f"select {n} from example.com where kim@ = '{TEXT}'" for n in range(50)]
    table = pa.table({"id": range(50), "query_text": texts})
    pq.write_table(table, tmp_path / "whole", compression="zstd", write_statistics=False)
    whole = (tmp_path / "whole").read_bytes()
    assert TEXT.encode() not in whole
    found, new = other_files.without_text(whole[:-20], Sought(TEXT), "key")
    assert found.columns
    assert not other_files.without_text(new, Sought(TEXT), "key")[0]
    assert pq.read_table(pa.BufferReader(new + whole[-20:]), columns=["id"])["id"] == table["id"]
