"""What counts as a change of logic."""

import pytest

from elt.transform.code import python_code, sql_code

MODEL = """{{ config(materialized='table') }}
select a - 1, 'x  -- y' as "b  /* c */", $$ d  e $$, e'\\'  --' from {{ ref('t') }}
{% if is_incremental() %} where a > 0 {% endif %}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("{{ config", "-- It's a note.\n{{ config"),
        ("{{ config", "{#- A note with {{ ref('u') }}. -#}\n{{ config"),
        ("select ", "select /* two\nlines, 'one quote */\n    "),
        ("ref('t') }}", "ref( 't' )}} -- why"),
        ("{% if", "{# why #}\n\n{% if"),
        ("\n", "\r\n"),
    ],
)
def test_comments_and_layout_are_no_change(old, new):
    assert old in MODEL and sql_code(MODEL.replace(old, new)) == sql_code(MODEL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a - 1", "a -- 1"),
        ("-- y", "-- z"),
        ("x  --", "x --"),
        ("/* c */", "/* d */"),
        ("d  e", "d e"),
        ("'  --'", "' --'"),
        ("'table'", "'view'"),
        ("a > 0", "a >= 0"),
        ("{{ ref('t') }}", "/* {{ ref('t') }} */"),
        ("{% endif %}", "{% endif %} -- {{ config(alias='z') }}"),
    ],
)
def test_anything_that_dbt_or_duckdb_reads_is_a_change(old, new):
    assert old in MODEL and sql_code(MODEL.replace(old, new)) != sql_code(MODEL)


def test_python_is_compared_without_comments_and_docstrings():
    source = 'def f():\n    """Old."""\n    return "#"  # old\n'
    assert python_code(source.replace("Old", "New").replace("old", "new")) == python_code(source)
    assert python_code(source.replace('"#"', '"##"')) != python_code(source)
