from datetime import UTC, datetime, timedelta

from elt.specs import SPECS
from lakehouse.demo.schema import purge, transaction

REGISTER = """
    INSERT INTO database_instance (id, name, type, host, port, db_name, username, password, created_at)
    VALUES (1, 'a', 'MYSQL', 'h', 1, 'd', 'u', 'p', '2020-01-01')
"""


def test_the_specs_account_for_every_column_of_their_tables(source_url):
    with transaction(source_url) as cursor:
        for spec in SPECS:
            cursor.execute(
                "SELECT column_name, replace(data_type, 'character varying', 'text')"
                " FROM information_schema.columns WHERE table_name = %s",
                (spec.name,),
            )
            found = {name: type_ for name, type_ in cursor.fetchall() if name not in spec.not_read}
            assert found == {column.name: column.type for column in spec.columns}


def test_purge_cuts_at_the_hour_and_keeps_the_newest_twenty_plans(source_url):
    now = datetime.now(UTC).replace(tzinfo=None)
    hours = "FROM generate_series(%(now)s - interval '100 days', %(now)s, '1 hour') AS at"
    with transaction(source_url) as cursor:
        cursor.execute(
            f"""{REGISTER};
            INSERT INTO query_snapshot SELECT 0, 1, at, 'q', 'text', 1, 1, 1 {hours};
            INSERT INTO health_sample SELECT 0, 1, at, true, 1 {hours};
            INSERT INTO plan_snapshot (instance_id, query_id, plan_hash, captured_at)
            SELECT 1, 'busy', 'h', at {hours} UNION ALL SELECT 1, 'old', 'h', at - interval '9 days' {hours}
            """,
            {"now": now},
        )
    purge(source_url, now)
    with transaction(source_url) as cursor:
        cursor.execute(
            "SELECT (SELECT min(captured_at) FROM query_snapshot), min(sampled_at) FROM health_sample"
        )
        assert cursor.fetchone() == (now - timedelta(days=7), now - timedelta(days=35))
        cursor.execute("SELECT query_id, count(*) FROM plan_snapshot GROUP BY 1")
        assert dict(cursor.fetchall()) == {"busy": 49, "old": 20}
