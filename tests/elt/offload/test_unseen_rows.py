"""Rows that the source does not show us are waited for, or reported."""

import pytest

from elt import clock
from elt.archive.index import read_index
from elt.specs import QUERIES
from lakehouse.demo.schema import create_schema, purge
from tests.support import dbtower
from tests.support.site import ON_BOTH
from tests.support.source import Source, ago, at
from tests.support.standby import primary_and_standby


def collect_from_the_afternoon_on(source):
    source.fill(ago(5), 1, 2, hours=(15, 24))
    for count in range(4, 0, -1):
        source.fill(ago(count), 1, 2)


@pytest.mark.slow
def test_a_day_is_completed_after_a_standby_was_paused_for_days(site, monkeypatch):
    with primary_and_standby(monkeypatch) as (primary, standby):
        source = Source(primary.create_database("dbtower"))
        create_schema(source.url)
        source.register(1, 2)
        source.fill(ago(5), 1, 2, hours=(0, 15))
        standby.catch_up()
        standby.pause()
        collect_from_the_afternoon_on(source)
        site = site.with_env(LAKEHOUSE_SOURCE_URL=standby.url("dbtower"))
        site.offload()
        assert len(site.archived()) == 60
        standby.catch_up()
        site.offload()
        assert site.archived_ids() == source.ids()


@ON_BOTH
def test_a_stale_copy_settles_no_day_that_it_has_not_passed(site, source):
    source.fill(ago(5), 1, 2, hours=(0, 15))
    source.health(ago(-30), 1, hours=(0, 0.1))
    site.offload()
    collect_from_the_afternoon_on(source)
    site.offload()
    assert site.archived_ids() == source.ids()
    settled = {day for day, summary in read_index(site.store, QUERIES).days.items() if summary.settled}
    assert settled == {ago(5), ago(4), ago(3)}


@pytest.mark.parametrize(
    "policies",
    [[], ["using (instance_id = 1)"], ["using (true)", "as restrictive using (instance_id = 1)"]],
    ids=["all rows", "some rows", "restrictive"],
)
def test_row_level_security_is_an_error_until_doctors_sql_is_run(site, source, policies):
    source.fill(ago(1), 1, 2)
    site = site.with_env(LAKEHOUSE_SOURCE_URL=dbtower.reader_url(source.url))
    source.sql("alter table query_snapshot enable row level security")
    for number, policy in enumerate(policies):
        source.sql(f"create policy p{number} on query_snapshot {policy}")
    for command in ("run", "verify") if not policies else ("offload",):
        assert "Row-level security may hide rows of query_snapshot" in site.command(command, expect=64).err
    assert (len(site.archived("health_sample")), site.archived()) == (96, [])
    advice = site.command("doctor", expect=1).out.splitlines()
    [remedy] = [line for line in advice if line.startswith(("CREATE POLICY", "ALTER ROLE"))]
    source.sql(remedy)
    site.offload()
    assert site.archived_ids() == source.ids()


@ON_BOTH
def test_days_purged_during_downtime_are_alerted_once_and_a_first_runs_past_is_not(site, source):
    for count in range(19, 10, -1):
        source.fill(ago(count), 1, every=240)
    with clock.set_to(at(ago(10), 0.5)):
        purge(source.url, clock.now())
        site.offload()
    assert site.alerts.messages == []
    for count in range(10, 0, -1):
        source.fill(ago(count), 1, every=240)
    source.purge_queries(at(ago(7), 0))
    site.offload()
    site.offload()
    [alert] = site.alerts.messages
    assert f"{ago(10)}, {ago(9)}, {ago(8)}" in alert and str(ago(7)) not in alert.partition("Next")[0]
    assert "query_snapshot" in alert and "health_sample" not in alert
