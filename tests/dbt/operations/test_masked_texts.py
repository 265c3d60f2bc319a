import pytest

from elt.masking import mask_plan
from tests.dbt.operations.masking_cases import PLAN, SECRET, SUCCESSIONS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("operations")]


def test_a_text_stays_as_it_is_beside_its_masked_form_and_its_title(read):
    assert read("raw texts", "dim_query", "query_text, masked_text, title", "and query_id = 'later'") == [
        (
            SUCCESSIONS["raw texts"][1],
            'select "Id" from t where mail = ? -- ?',
            'select "Id" from t where mail = ? [later]',
        )
    ]
    assert read("raw texts", "dim_query_plan", "plan_shape") == [(mask_plan(PLAN),)]


def test_no_other_published_column_holds_a_literal(operations):
    with operations[1].connect() as con:
        published = "table_name similar to '(dim|fct|mart)_.*' and data_type = 'VARCHAR'"
        columns = con.execute(f"select table_name, column_name from duckdb_columns() where {published}")
        holding = [
            (table, column)
            for table, column in columns.fetchall()
            if con.execute(f'from {table} where contains("{column}", ?) limit 1', [SECRET]).fetchall()
        ]
    assert holding == [("dim_query", "query_text")]


@pytest.mark.parametrize("name", SUCCESSIONS)
def test_texts_that_were_stored_masked_do_not_make_two_queries_one(read, name):
    assert read(name, "int_query_lines", "count(*), count(distinct line_id) = 1") == [
        (2, SUCCESSIONS[name][2])
    ]
