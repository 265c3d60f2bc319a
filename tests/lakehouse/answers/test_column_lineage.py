import pytest

from elt.errors import LakehouseError
from lakehouse.answers.explain.columns import Tracer
from lakehouse.answers.explain.project import Model, Project

SOURCES = {"archive.a": ["id", "x", "y"], "archive.b": ["id", "z"]}
BELOW = Model("below", ["archive.a"], "select id, x + y as total from warehouse.archive.a", False)


def sources_of(sql):
    sql = sql.format(a="warehouse.archive.a", b="warehouse.archive.b", below='"warehouse"."main"."below"')
    project = Project({"below": BELOW, "top": Model("top", [], sql, False)}, SOURCES)
    found = Tracer(project).trace("top", "v")
    return " ".join(sorted(f"{table[-1]}.{column}" for table, column in found if table in SOURCES))


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select total as v from {below}", "a.x a.y"),
        ("select z as v from {a} join {b} using (id) where x > 0", "b.z"),
        ("select x * 2 as twice, twice + 1 as v from {a}", "a.x"),
        ("with c as (select * exclude (x), x as v from {a}) select * from c", "a.x"),
        ("with c (v) as (select y from {a}) select v from c", "a.y"),
        ("select x as v from {a} union all select z from {b}", "a.x b.z"),
        ("select id, x as v from {a} union all by name select z as v, id from {b}", "a.x b.z"),
        ("select id from {a} union all by name select z as v from {b}", "b.z"),
        ("select count(*) filter (where y > 0) as v from {a}", "a.* a.y"),
        ("select count(*) as v from {below}", "a.*"),
        ("select lag(x) over w as v from {a} window w as (order by y)", "a.x a.y"),
        ("select (select max(z) + a.x from {b}) as v from {a}", "a.x b.z"),
        ("select u.v from {a}, unnest([x, y]) as u (v)", "a.x a.y"),
        ("select l.v from {a}, lateral (select y + 1 as v) as l", "a.y"),
        ("select 'constant' as v from {a}", ""),
    ],
)
def test_a_column_is_traced_to_exactly_the_source_columns_in_its_value(sql, expected):
    assert sources_of(sql) == expected


def test_sql_that_cannot_be_traced_says_so():
    with pytest.raises(LakehouseError, match="The SQL of top cannot be traced"):
        sources_of("select nowhere as v from {a}")
