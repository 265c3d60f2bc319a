"""A masked or erased text makes no row new, and hides no other change."""

import pyarrow as pa
import pytest

from elt.archive.union import rows_lacking, scratch_database
from elt.specs import BY_NAME

# The column, two of its values, and whether they can be one text.
PAIRS = [
    ("query_text", "select a from t where m = ?", "select a from t where m = 'ann'", True),
    ("query_text", "select a from t where m = ?", "select a from t where m = '[erased]'", True),
    ("query_text", "select ? from t where m = ?", "select 1 from t where [erased]", True),
    ("query_text", "select ?, ? from t", 'select "Id", ? from t', True),
    ("query_text", "select ? from t where m = ?", "select ? from u where m = ?", False),
    ("query_text", "select ? from t where m = ?", "select 1 from u where m = 2", False),
    ("query_text", "select a from t where m = '[erased]'", "delete from t", False),
    ("query_text", "select '[erased]' from t", "select '[erased]' from u", False),
    ("query_text", "select '[erased]' from t", "delete from t where m = ?", False),
    ("query_text", "select 'ann'", "select 'bob'", False),
    ("query_text", "ab?ba", "aba", False),
    ("query_text", "?", None, False),
    ("detail", "denied for [erased]", "denied for ann@example.org", True),
    ("detail", "denied for [erased]", "disk full", False),
    ("detail", "[erased] was denied by [erased]", "[erased] was let in by [erased]", False),
    ("detail", "s3://b/f?", "s3://b/f?version=2", False),
    ("detail", None, None, True),
]


@pytest.mark.parametrize(("table", "column"), [("query_snapshot", "query_text"), ("backup_run", "detail")])
def test_rows_are_one_only_if_a_mark_explains_every_difference(table, column, tmp_path):
    pairs = [pair[1:] for pair in PAIRS if pair[0] == column]
    with scratch_database(tmp_path) as con:
        for side, name in enumerate(("one", "other")):
            con.register(name, pa.table({"id": range(len(pairs)), column: [each[side] for each in pairs]}))
        for sides in (("one", "other"), ("other", "one")):
            lacking = con.execute(rows_lacking(BY_NAME[table], *sides, ("id", column))).fetchall()
            assert [pairs[id_] for id_, _ in sorted(lacking)] == [each for each in pairs if not each[2]]
