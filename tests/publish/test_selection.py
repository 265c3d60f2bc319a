import duckdb
import pytest

from elt.errors import LakehouseError, UsageError
from publish.selection import Selection

FLEET = """
create table dim_instance as from (values
    (1, 9, true, 'orders-pg', 'POSTGRESQL', 'old team', 'prod', 'eu', null),
    (9, 9, false, 'orders-pg', 'POSTGRESQL', 'payments', 'prod', 'eu', 'orders'),
    (2, 2, false, 'shop', 'MYSQL', 'Équipe ''x'' 100%', 'staging', 'eu', null),
    (3, 3, true, '2', 'MYSQL', null, 'prod', 'us', null)
) t(instance_id, latest_instance_id, is_retired, instance_name, engine,
    team_label, environment, region, cluster_label)
"""


@pytest.fixture(scope="module")
def con():
    with duckdb.connect() as con:
        yield con.execute(FLEET)


@pytest.mark.parametrize(
    ("given", "ids"),
    [
        ({}, [1, 2, 3, 9]),
        ({"team": "payments"}, [1, 9]),
        ({"team": ["PAYMENTS", "éQUIPE 'X' 100%"]}, [1, 2, 9]),
        ({"team": "none"}, [3]),
        ({"environment": "prod", "engine": "MySQL"}, [3]),
        ({"engine": ["postgres", "SQL Server"]}, [1, 9]),
        ({"engine": "oracle"}, []),
        ({"region": "us", "cluster": "orders"}, []),
        ({"instance": "1"}, [1, 9]),
        ({"instance": "2"}, [3]),
    ],
)
def test_filters_narrow_and_their_values_widen(con, given, ids):
    kept = Selection.of(**given).choose(con).condition()
    assert con.execute(f"select instance_id from dim_instance where {kept} order by 1").fetchall() == [
        (id_,) for id_ in ids
    ]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"team": "paymnets"}, "no team 'paymnets'. The nearest are: payments"),
        ({"team": "%"}, "no team '%'"),
        ({"instance": ["shop", "ORDERS"]}, "no instance 'ORDERS'. The nearest are: orders-pg"),
        ({"engine": "db2"}, "not an engine"),
        ({"region": " "}, "--region is empty"),
    ],
)
def test_an_unknown_value_is_refused_with_the_nearest_names(con, given, message):
    with pytest.raises(UsageError, match=message):
        Selection.of(**given).choose(con)


def test_an_empty_lake_and_an_earlier_releases_say_what_to_do():
    with duckdb.connect() as con:
        with pytest.raises(LakehouseError, match="Nothing has been published"):
            Selection().choose(con)
        con.execute("create table dim_instance (instance_id bigint)")
        with pytest.raises(LakehouseError, match="earlier release"):
            Selection().choose(con)
