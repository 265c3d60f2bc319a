"""The gate holds exactly what is wrong, on a real source and archive."""

import pytest

from gate.ledger import read_details
from gate.results import Axis, Level
from tests.support.source import ago, at

DAY = ago(1)


@pytest.fixture
def judged(site, source):
    """Instances 1 and 2 were collecting up to the day's start."""
    source.fill(ago(2), 1, 2)

    def judge(**env):
        site.offload()
        return site.with_env(**env).judge(DAY)

    return judge


def test_a_whole_day_passes_and_event_tables_say_that_they_skip(site, source, judged):
    source.fill(DAY, 1, 2)
    assert set(judged().axes.values()) == {Level.PASS}
    findings = [each for each in read_details(site.store, DAY).findings if each.table == "backup_run"]
    skipped = {each.axis for each in findings if each.level is Level.SKIP and "event table" in each.text}
    assert skipped == {Axis.COMPLETENESS, Axis.FRESHNESS}
    row = site.coverage(DAY)[1]
    assert (row.status, row.samples, row.observed_seconds, row.reason) == ("complete", 48, 86_400, None)


@pytest.mark.parametrize(
    "change",
    [
        lambda source: source.late_row(DAY),
        lambda source: source.sql("update query_snapshot set calls = calls + 1 where id = 100"),
        lambda source: source.backup(1, at(DAY, 23)),
        lambda source: (source.purge_queries(at(DAY, 0.1)), source.late_row(DAY)),
    ],
    ids=["a late row", "a changed value", "a backup", "one out and one in"],
)
def test_a_source_row_that_is_not_archived_fails_reconciliation(site, source, judged, change):
    source.fill(DAY, 1, 2)
    judged()
    change(source)
    result = site.judge(DAY)
    assert result.failed == {Axis.RECONCILIATION}
    assert "1 source rows are not in" in result.detail


def test_a_missing_partition_fails_completeness_too(site, source, judged):
    source.fill(DAY, 1)
    judged()
    source.fill(DAY, 2)
    assert site.judge(DAY).failed == {Axis.RECONCILIATION, Axis.COMPLETENESS}


@pytest.mark.parametrize(
    ("reporting", "limit", "level"),
    [((1, 2, 3), "0.5", "WARN"), ((1, 2), "0.5", "WARN"), ((1,), "0.5", "FAIL"), ((1, 2, 3), "0", "FAIL")],
)
def test_silent_instances_are_named_and_too_many_hold_the_day(source, judged, reporting, limit, level):
    source.register(3, 4)
    source.health(DAY, 1, 2, 3, 4)
    source.queries(DAY, *reporting)
    result = judged(LAKEHOUSE_MAX_SILENT_FRACTION=limit)
    assert result.axes[Axis.COMPLETENESS] == result.status == level
    assert "db4" in result.detail and "db1" not in result.detail


def test_a_partly_covered_instance_warns_and_its_coverage_is_measured(site, source, judged):
    source.fill(DAY, 1)
    source.health(DAY, 2)
    source.queries(DAY, 2, hours=(0, 6), every=1)
    source.queries(DAY, 2, hours=(12, 24), every=1)
    result = judged()
    assert result.status is Level.WARN and "db2 (id 2) 75%" in result.detail
    row = site.coverage(DAY)[2]
    assert (row.status, row.observed_seconds, row.reason) == ("partial", 18 * 3600, "unexplained")


def test_an_instance_that_is_not_expected_never_holds_the_day(site, source, judged):
    source.register(3, enabled=False)
    source.register(4, since=ago(0))
    source.register(5)
    source.register(6, since=at(DAY, 18))
    site.offload(ago(2))
    source.sql("delete from database_instance where id = 5")
    source.fill(DAY, 1)
    source.health(DAY, 2, up=False)
    source.fill(DAY, 6, hours=(18, 24))
    assert judged(LAKEHOUSE_MAX_SILENT_FRACTION="0").status is Level.PASS
    reasons = {instance: (row.status, row.reason) for instance, row in site.coverage(DAY).items()}
    assert reasons == {
        1: ("complete", None),
        2: ("not_expected", "down"),
        3: ("not_expected", "disabled"),
        4: ("not_expected", "not_registered"),
        5: ("not_expected", "deleted"),
        6: ("complete", "not_registered"),
    }


def test_a_fleet_that_went_down_is_not_stale(site, source, judged):
    source.fill(DAY, 1, 2, hours=(0, 6))
    source.health(DAY, 1, 2, hours=(6, 24), up=False)
    assert judged().status is Level.PASS
    assert (site.coverage(DAY)[1].status, site.coverage(DAY)[1].reason) == ("partial", "down")


def test_a_moment_of_downtime_does_not_explain_a_silent_day(source, judged):
    source.health(DAY, 1, 2, hours=(0, 23))
    source.health(DAY, 1, 2, hours=(23, 24), up=False)
    assert Axis.COMPLETENESS in judged().failed


def test_a_day_on_which_dbtower_wrote_nothing_is_held(judged):
    assert judged().failed == {Axis.COMPLETENESS, Axis.FRESHNESS}


@pytest.mark.parametrize(("until", "level"), [(21.5, "PASS"), (21, "WARN"), (12.5, "WARN"), (12, "FAIL")])
def test_freshness_goes_by_the_fleets_newest_sample(source, judged, until, level):
    source.health(DAY, 1, 2)
    source.queries(DAY, 1, hours=(0, 2))
    source.queries(DAY, 2, hours=(0, until))
    assert judged().axes[Axis.FRESHNESS] == level


def test_slow_tables_and_quiet_engines_are_judged_by_their_own_pace(site, source, judged):
    source.register(3, engine="POSTGRESQL", since=ago(2))
    source.waits(ago(2), 1, 3)
    source.fill(DAY, 1, 2, 3)
    source.waits(DAY, 1)
    source.sizes(DAY, 1)
    assert judged(LAKEHOUSE_MAX_SILENT_FRACTION="0").status is Level.PASS
    waits = site.coverage(DAY, "wait_event_snapshot")
    assert [row.reason for row in waits.values()] == [None, "not_written", "idle"]


def test_a_table_that_stops_being_written_holds_the_day(source, judged):
    source.sizes(ago(2), 1, 2)
    source.fill(DAY, 1, 2)
    assert "FAIL in size_snapshot" in judged().detail


def test_a_day_purged_before_we_first_saw_it_is_not_held(site, source):
    source.health(ago(20), 1, 2)
    source.health(ago(8), 1, 2)
    source.queries(ago(8), 1, 2, hours=(15, 24))
    site.offload()
    assert site.judge(ago(20)).status is site.judge(ago(8)).status is Level.PASS
    assert (site.coverage(ago(20))[1].status, site.coverage(ago(20))[1].reason) == ("not_expected", "purged")
    assert (site.coverage(ago(8))[1].expected_seconds, site.coverage(ago(8))[1].reason) == (
        9 * 3600,
        "purged",
    )
