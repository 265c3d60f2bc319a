"""What a daily run opens, asks for and reads does not grow with the history behind it."""

import re
from collections import Counter

import pytest

from benchmarks.relay import relayed
from elt.archive import copies
from tests.support.small_lake import lake_env
from tests.support.source import Source, ago

SOURCE_WORK = """
    select sum(calls), sum(rows) from pg_stat_statements join pg_database on oid = dbid
    where datname = %s and query not like '%%pg_stat_statements%%'
"""


def test_a_daily_run_costs_the_same_after_10_days_and_after_30(request, site, postgres, minio, tmp_path):
    def daily_run(history):
        name = f"history_{history}"
        source = Source(postgres.create_database(name, template="dbtower_template"))
        source.register(1, 2)
        for count in range(history, 0, -1):
            source.fill(ago(count), 1, 2)
            source.sizes(ago(count), 1)
        source.sql("create extension pg_stat_statements")
        env = lake_env(request, "servers", tmp_path / name) | {"LAKEHOUSE_SOURCE_URL": source.url}
        here = site.with_env(**env)
        here.command("run", "--to", ago(2))
        source.sql("select pg_stat_statements_reset()")
        with relayed(minio) as (endpoint, requests):
            here.with_env(AWS_ENDPOINT_URL=endpoint).run()
        [work] = source.sql(SOURCE_WORK, name)
        assert here.published() == source.ids()
        # By the method, and the two folders below the storage's prefix.
        return Counter(re.sub(r" /[\w-]+(/prod/\w+/\w+)?.*", r" \1", each) for each in requests), work

    short, long = daily_run(10), daily_run(30)
    assert short[0]["GET /prod/raw/query_snapshot"] > 0 and short[1][1] > 200
    assert long == short


@pytest.mark.parametrize(("room", "downloads"), [(copies.MAX_TOTAL_BYTES, 1), (0, 2)])
def test_the_transform_takes_the_gates_copies_while_there_is_room(
    request, site, source, minio, tmp_path, monkeypatch, room, downloads
):
    monkeypatch.setattr(copies, "MAX_TOTAL_BYTES", room)
    source.fill(ago(1), 1, 2)
    with relayed(minio) as (endpoint, requests):
        here = site.with_env(**lake_env(request, "servers", tmp_path) | {"AWS_ENDPOINT_URL": endpoint})
        here.run()
        read = Counter(each for each in requests if re.match(r"GET [^?]*/raw/query_snapshot/", each))
        assert here.published() == source.ids()
    assert list(read.values()) == [downloads, downloads]
