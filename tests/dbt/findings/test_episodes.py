"""mart_finding_history, from one build to the next, with the real record in between.

The two builds come from raw rows. Further days run the SQL that dbt compiled, on verdicts edited by hand.
"""

from datetime import timedelta

import pytest

from elt import clock
from elt.findings.acks import Ack, record_acks
from elt.findings.history import Episode, save_episodes
from elt.findings.rows import rows_hash, stored_rows
from elt.storage.directory import DirectoryStore
from elt.transform import inputs
from tests.dbt.findings.lives import EARLIER, Lives
from tests.dbt.fleet_cases import LAST, day
from tests.dbt.rows import run_models_on

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("episodes")]


class History:
    def __init__(self, folder):
        self.store = DirectoryStore(folder)

    def publish(self, warehouse, later=0, *edits):
        """The history as of so many days after the warehouse's newest."""
        [path] = (warehouse.dbt.target / "compiled").rglob("mart_finding_history.sql")
        with warehouse.connect() as con:
            con.begin()
            inputs.insert_episodes(con, stored_rows(self.store))
            con.execute(
                f"update int_instance_targets set as_of_dt = as_of_dt + {later};"
                f"insert into archive.published_days "
                f"select date '{LAST}' + n::int from range(1, {later} + 1) _(n);" + ";".join(edits)
            )
            rows = con.execute(path.read_text("utf-8")).to_arrow_table().to_pylist()
            con.rollback()
        return self.keep(rows)

    def keep(self, rows):
        self.rows = rows
        save_episodes(self.store, map(Episode.of, rows))
        return self

    def episodes(self, instance, kind, subject=""):
        return [
            row
            for row in self.rows
            if (row["instance_name"], row["kind"]) == (instance, kind) and row["subject"].startswith(subject)
        ]

    def one(self, *what):
        [row] = self.episodes(*what)
        return row

    def ack(self, *what, **fields):
        episode = Episode.of(self.one(*what))
        ack = Ack(
            episode=episode.key, reason="known", score=episode.score, operator="me", at=clock.now(), **fields
        )
        record_acks(self.store, [ack])


def built(now, folders):
    fleet = Lives(now)
    return run_models_on(fleet.tables(), fleet.engines, folders.mktemp("lives"), fleet.targets)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    return built(EARLIER, tmp_path_factory)


@pytest.fixture(scope="module")
def newest(tmp_path_factory):
    return built(0, tmp_path_factory)


@pytest.fixture(scope="module")
def both(earlier, newest, tmp_path_factory):
    first = earlier.records("from mart_finding_history")
    return History(tmp_path_factory.mktemp("control")).keep(first).publish(newest)


@pytest.fixture
def history(newest, tmp_path):
    """After a first run on the newest day."""
    return History(tmp_path).keep(newest.records("from mart_finding_history"))


FILLING = ("fills up", "capacity")
STAYS = ("queries", "query_regression", "stays")


def capacity(flag, days_left=30):
    return (
        f"update mart_capacity_forecast set risk_flag = '{flag}', days_to_threshold = {days_left} "
        "where instance_name = 'fills up'"
    )


def slower(factor):
    return f"update mart_query_shift set current_avg_ms = {factor} * current_avg_ms where query_id = 'stays'"


@pytest.mark.parametrize(
    ("what", "end_reason", "words"),
    [
        (("backed up again", "backup"), "recovered", "healthy"),
        (("purged", "capacity"), "recovered", "healthy"),
        (("outage passes", "availability"), "recovered", "healthy"),
        (("queries", "query_regression", "heals"), "recovered", "healthy"),
        (("all heal", "instance_slowdown"), "recovered", "healthy"),
        (("traffic", "call_surge"), "recovered", "healthy"),
        (("harm passes", "config_impact"), "recovered", "healthy"),
        (("indexes", "unused_index", "t.needed"), "recovered", "healthy"),
        (("deleted", "backup"), "gone", "deleted"),
        (("queries", "query_regression", "stops"), "gone", "no longer runs"),
        (("traffic", "new_query", "withdrawn"), "gone", "no longer runs"),
        (("indexes", "unused_index", "t.dropped"), "gone", "index"),
        (("ignored", "backup"), "target_changed", "ignores"),
        (("allowed more", "backup"), "target_changed", "changed"),
        (("policy relaxed", "backup"), "target_changed", "No newer backup"),
        (("limit raised", "capacity"), "target_changed", "changed"),
        (("switched off", "capacity"), "unobserved", "switched off"),
        (("probes stop", "availability", "Uptime"), "unobserved", "missing"),
        (("queries stop", "query_regression"), "unobserved", "missing"),
        (("old change", "config_impact"), "unobserved", "left the period"),
        (("traffic", "new_query", "grows old"), "unobserved", "left the period"),
    ],
)
def test_an_episode_says_why_it_ended_and_only_a_recovery_is_a_fix(both, what, end_reason, words):
    row = both.episodes(*what)[0]
    assert (row["first_seen_dt"], row["last_seen_dt"], row["resolved_dt"]) == (
        day(EARLIER),
        day(EARLIER),
        LAST,
    )
    assert (row["state"], row["end_reason"], row["is_fixed"]) == (
        "resolved",
        end_reason,
        end_reason == "recovered",
    )
    assert words in row["end_detail"] and row["priority"] is None


@pytest.mark.parametrize(
    ("before", "after", "state"),
    [
        (STAYS, STAYS, "ongoing"),
        (("queries", "query_regression", "rehashed"),) * 2 + ("ongoing",),
        (("queries", "query_regression", "flips"), ("queries", "plan_regression"), "ongoing"),
        (("to be renamed", "backup"), ("renamed", "backup"), "ongoing"),
        (("registered twice", "backup"),) * 2 + ("ongoing",),
        (("node 1", "backup"), ("node 2", "backup"), "ongoing"),
        (("queries", "query_regression", "worsens"),) * 2 + ("worse",),
        (FILLING, FILLING, "worse"),
    ],
)
def test_a_cause_keeps_its_id_even_without_the_record(earlier, newest, both, before, after, state):
    def id_in(warehouse, instance, kind, subject=""):
        condition = f"instance_name = '{instance}' and kind = '{kind}' and subject like '{subject}%'"
        [(finding_id,)] = warehouse.query(f"select finding_id from mart_findings where {condition}")
        return finding_id

    row = both.one(*after)
    assert row["finding_id"] == id_in(earlier, *before) == id_in(newest, *after)
    assert (row["first_seen_dt"], row["state"]) == (day(EARLIER), state)


def test_the_record_keeps_the_id_of_a_cause_that_is_renamed(both, history, newest):
    assert (both.one("joins", "backup")["state"], history.one("joins", "backup")["state"]) == (
        "ongoing",
        "new",
    )
    before = history.one("all stay", "instance_slowdown")
    history.publish(
        newest, 1, "update mart_query_shift set instance_onset_at = instance_onset_at + interval 1 day"
    )
    after = history.one("all stay", "instance_slowdown")
    assert after["subject"] != before["subject"]
    assert (after["finding_id"], after["state"]) == (before["finding_id"], "ongoing")


def test_ids_are_unique_even_if_a_hash_is_taken(history, newest, tmp_path):
    wanted = history.one(*FILLING)
    other = History(tmp_path / "other")
    save_episodes(other.store, [Episode.of(wanted | {"topic": "another", "cause": "another"})])
    ids = [row["finding_id"] for row in other.publish(newest).rows]
    assert len(set(ids)) == len(ids) == len(history.rows) + 1
    assert sorted({len(each) for each in ids}) == [7, 12]


def test_building_again_changes_nothing(both, newest):
    again = History(both.store.root).publish(newest)
    assert again.rows == both.rows
    assert rows_hash(stored_rows(both.store)) == rows_hash(both.rows)


def test_a_flicker_is_one_episode_and_a_relapse_is_another(history, newest):
    def after(later, flag):
        rows = history.publish(newest, later, capacity(flag)).episodes(*FILLING)
        assert len({row["finding_id"] for row in rows}) == 1
        return [((row["first_seen_dt"] - LAST).days, row["state"]) for row in rows]

    assert after(1, "ok") == [(0, "resolved")]
    assert after(8, "d30") == [(0, "ongoing")]
    assert history.one(*FILLING)["returned_dt"] == LAST + timedelta(8)
    assert after(9, "d90") == after(10, "d30") == [(0, "ongoing")]
    assert after(11, "ok") == [(0, "resolved")]
    assert after(19, "d30") == [(0, "resolved"), (19, "new")]


def test_a_finding_that_was_better_for_a_week_can_get_worse_again(history, newest):
    history.ack(*FILLING)
    history.publish(newest, 8, capacity("d90", 80))
    assert history.publish(newest, 9, capacity("d30")).one(*FILLING)["state"] == "worse"
    assert history.publish(newest, 10, capacity("d30")).one(*FILLING)["state"] == "ongoing"


def test_an_acknowledgement_lasts_until_its_day_or_until_it_is_worse(history, newest):
    def states(later, factor):
        history.publish(newest, later, slower(factor))
        return history.one(*FILLING)["state"], history.one(*STAYS)["state"]

    history.ack(*FILLING, until=LAST + timedelta(2))
    history.ack(*STAYS)
    assert states(1, 1.4) == ("acknowledged", "acknowledged")
    assert states(2, 1.6) == ("ongoing", "worse")
    assert states(3, 1) == ("ongoing", "ongoing")
    history.ack(*STAYS)
    assert states(3, 1) == ("ongoing", "acknowledged")


@pytest.mark.parametrize(
    "withdrawal",
    [
        f"delete from archive.published_days where dt = '{LAST}'; "
        "update int_instance_targets set as_of_dt = as_of_dt - 1",
        f"delete from archive.published_days where dt = '{day(5)}'",
        f"update fct_coverage_daily set reason = 'held' where dt = '{day(5)}'",
    ],
    ids=["the newest day", "an earlier day", "the instance's day"],
)
def test_a_finding_that_leaves_with_a_held_day_is_not_fixed(history, newest, withdrawal):
    row = history.publish(newest, 0, withdrawal, capacity("ok")).one(*FILLING)
    assert (row["resolved_dt"], row["end_reason"]) == (LAST, "unobserved") and "held" in row["end_detail"]


def test_no_recovery_is_claimed_until_it_is_seen(history, newest):
    silence = "update mart_collection set status = 'unknown' where table_name = 'size_snapshot'"
    cheap = "update mart_query_shift set extra_ms_per_day = 1 where query_id = 'stays'"
    history.publish(newest, 1, silence, cheap, capacity("ok"))
    assert history.one(*FILLING)["end_reason"] == "unobserved"
    assert "has not recovered" in history.one(*STAYS)["end_detail"]

    history.publish(newest, 2, cheap, capacity("ok"))
    assert [history.one(*each)["end_reason"] for each in (FILLING, STAYS)] == ["recovered", "unobserved"]


def test_a_silence_has_recovered_once_all_data_arrives(history, newest):
    def after(status):
        edit = f"update mart_collection set status = '{status}', is_unobserved = {status != 'collected'}"
        return history.publish(newest, 1, edit).one("fills up", "collection")["end_reason"]

    assert [after("unknown"), after("collected")] == ["unobserved", "recovered"]
