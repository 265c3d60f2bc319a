"""`lakehouse compare` and its dashboard, on a lake that the real models built from raw rows."""

import json
import shutil

import duckdb
import pytest
from pytest import approx

from elt.marks import Mark, record_mark
from elt.sql import literal
from elt.transform.models import published_models
from lakehouse.config.settings import load_settings
from publish.compare.dashboard import comparison_dashboard
from publish.compare.sections import load_sections
from publish.dashboards.sql import bind, card_sql
from publish.lake import connect
from tests.dbt.operations.fleet import march
from tests.dbt.rows import run_models_on
from tests.lakehouse.answers.compare.cases import fleet_of_cases
from tests.support.small_lake import command, read_lake, write_lake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("compare")]

AFTERNOON = "2026-03-10T14:00..2026-03-10T16:00"
PARTS = [f"{part}_ms_per_hour" for part in ("calls", "latency", "new", "vanished", "list")]


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    folder, fleet = tmp_path_factory.mktemp("compare"), fleet_of_cases()
    dbt = run_models_on(fleet.rows.tables(), fleet.rows.engines, folder).dbt
    env = {"LAKEHOUSE_HOME": str(folder / "home")}
    copies = [f"create table {each.name} as from built.{each.name}" for each in published_models(dbt)]
    copies.append("create table pipeline_published_days as from built.archive.published_days")
    settings = write_lake(
        env, f"attach {literal(dbt.warehouse)} as built (read_only)", "begin", *copies, "commit"
    )
    record_mark(settings.store, Mark.new("release 4.2", march(10, 13, 20), {"instance": ["orders"]}, "ci"))
    return env


@pytest.fixture
def compare(capsys, env):
    def run(*args, **settings):
        outcome = command(capsys, env | settings, "compare", *args, "--format", "json")
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return run


def of(rows, instance, key="query_id"):
    return {row[key]: row for row in rows if row["instance_name"] == instance}


def test_the_change_in_database_time_is_split_into_parts_that_add_up(compare):
    found = compare("--instance", "orders", "--after", AFTERNOON)

    assert [(row["query_id"], row["status"], *(row[part] for part in PARTS)) for row in found["queries"]] == [
        ("slower", "slower", 0, 10_800, 0, 0, 0),
        ("both", "slower", 600, 3600, 0, 0, 0),
        ("new", "new", 0, 0, 3000, 0, 0),
        ("busier", "more calls", 2400, 0, 0, 0, 0),
        ("stopped", "vanished", 0, 0, 0, -1800, 0),
        ("evicted", "vanished", 0, 0, 0, -300, 0),
        ("steady", "steady", 0, 0, 0, 0, 0),
    ]
    total, first = found["database_time"], found["queries"][0]
    assert (total["before_ms_per_hour"], total["after_ms_per_hour"]) == (5700, 24_000)
    assert sum(total[part] for part in PARTS) == total["change_ms_per_hour"] == 18_300
    assert sum(row["share_pct"] for row in found["queries"]) == approx(100)
    assert (first["before_avg_ms"], first["after_avg_ms"], first["after_calls"]) == (2, 20, 1200)
    assert found["summary"][0] == "Database time rose 321%: 5.7 s per hour before, 24 s after."
    assert "went from 2 ms to 20 ms a call" in found["summary"][2]

    def listed(section, *keys):
        return [tuple(row[key] for key in keys) for row in found[section]]

    assert listed("waits", "event_name", "before_avg_sessions", "after_avg_sessions") == [
        ("row_lock", 0.1, 1)
    ]
    assert listed("plan_flips", "period", "query_id") == [("after", "slower")]
    assert listed("config_changes", "period", "param_name") == [("between", "sort_buffer_size")]
    assert listed("outages", "period", "duration_minutes") == [("after", 20)]
    assert listed("marks", "period", "mark_text") == [("between", "release 4.2")]
    assert listed("table_growth", "object_name", "change_bytes") == [("items", 7 * 2**30)]
    assert listed("index_use", "status", "before_scans_per_hour") == [("fell out of use", 60)]
    assert found["after"]["uptime_pct"] == approx(100 * 100 / 120)


def test_an_outage_is_shared_between_the_hours_that_it_touches(env):
    query = "select hour, down_seconds, down_samples from fct_uptime_hourly where down_seconds > 0 order by 1"
    assert read_lake(load_settings(env), query) == [(14, 600, 10), (15, 600, 10)]


@pytest.fixture
def fleet(compare, _answers={}):  # noqa: B006 - one answer for the module, from a fixture that needs capsys
    if not _answers:
        _answers.update(compare("--before", "2026-03-03T14:00..16:00", "--after", "2026-03-10T14:00..18:00"))
    return _answers


def test_a_query_that_crossed_the_edge_of_a_full_list_is_neither_new_nor_vanished(fleet):
    rows = of(fleet["queries"], "crowded")
    assert {
        query: (row["status"], row["list_ms_per_hour"]) for query, row in rows.items() if query[0] != "q"
    } == {
        "released": ("new", 0),
        "entered": ("entered the list", 72),
        "left": ("left the list", -60),
        "leaving": ("left the list", -45),
    }
    assert rows["left"]["after_calls"] is rows["entered"]["before_calls"] is None
    assert rows["leaving"]["calls_ms_per_hour"] == 0
    assert all(sum(row[part] for part in PARTS) == approx(row["change_ms_per_hour"]) for row in rows.values())


@pytest.mark.parametrize("instance", ["gap inside", "gap at start", "restarted", "postgres"])
def test_unobserved_hours_restarts_and_a_longer_period_change_no_rate(fleet, instance):
    row = of(fleet["queries"], instance)["q"]
    assert (row["status"], row["before_calls_per_hour"], row["after_calls_per_hour"]) == ("steady", 600, 600)


def test_each_side_says_how_much_of_it_was_observed(compare):
    found = compare("--instance", "gap inside", "--after", "2026-03-10T14:00..18:00")

    assert (found["before"]["observed_pct"], found["after"]["observed_pct"]) == (100, 50)
    assert [row["ms_per_hour"] for row in found["hours"] if row["side"] == "after"] == [
        1200,
        None,
        None,
        1200,
    ]
    notes = " ".join(found["notes"])
    assert "Queries on gap inside were observed for only part of the later period" in notes
    assert "Not observed on gap inside in either period: waits, outages, config" in notes
    assert "The lake lacks 5 UTC days from 2026-03-04 to 2026-03-09, between the periods" in notes


def test_a_short_gap_and_a_statement_that_ran_once_are_named(fleet):
    notes = " ".join(fleet["notes"])
    assert "samples of gap at start, short gap reaches into the later period" in notes
    assert 'list in the later period, and idle since: "SELECT once" on short gap. ' in notes


def test_an_instance_that_was_silent_on_one_side_is_named_and_left_out(fleet):
    row = of(fleet["queries"], "silent")["q"]
    assert (row["status"], row["after_calls"], row["change_ms_per_hour"]) == ("not compared", None, None)
    assert fleet["database_time"]["before_ms_per_hour"] < row["before_ms_per_hour"]
    assert "Nothing was observed on silent in the later period. The totals leave that out." in fleet["notes"]


def test_an_empty_section_is_no_all_clear_on_what_was_not_observed(capsys, env):
    table = command(capsys, env, "compare", "--instance", "silent", "--after", AFTERNOON).out
    assert "Database time cannot be compared" in table
    assert "Outages: not observed.\n" in table and "Restarts: not observed after." in table


def test_an_instance_that_was_registered_again_keeps_its_history(fleet):
    row = of(fleet["queries"], "moved")["q"]
    assert (row["status"], row["before_avg_ms"], row["after_avg_ms"]) == ("slower", 2, 8)


def test_a_restart_is_listed_in_its_hour(fleet):
    assert [(row["instance_name"], row["hour_at"]) for row in fleet["restarts"]] == [
        ("restarted", "2026-03-10T15:00:00+00:00")
    ]


def test_a_restart_between_the_periods_is_listed_and_one_after_them_is_not(compare):
    def restarts(after):
        found = compare("--instance", "restarted", "--before", "2026-03-03", "--after", after)
        return [(row["period"], row["kind"]) for row in found["restarts"]]

    assert restarts("2026-03-10T16:00..2026-03-10T18:00") == [("between", "restart or reset")]
    assert restarts("2026-03-10T13:00..2026-03-10T15:00") == []


def test_sampled_waits_count_the_ticks_and_hours_in_which_postgresql_was_idle(fleet):
    row = of(fleet["waits"], "postgres", "event_name")["transactionid"]
    assert (row["before_avg_sessions"], row["after_avg_sessions"], row["after_ms_per_hour"]) == (
        0.25,
        4,
        None,
    )


def test_mongodb_is_judged_by_latency_when_its_profiler_is_full(fleet):
    row = of(fleet["queries"], "mongo")["find"]
    assert (row["status"], row["before_avg_ms"], row["after_avg_ms"]) == ("slower", 10, 50)
    assert any(note.startswith("MongoDB (mongo)") for note in fleet["notes"])
    assert any(note.startswith("Not observed on mongo in either period: restarts") for note in fleet["notes"])
    assert fleet["summary"][0].endswith("MongoDB's time is only a lower bound.")


def test_a_mark_gives_the_time_and_the_instances_and_times_are_local(compare):
    found = compare("--around", "Release 4.2", "--hours", "2", LAKEHOUSE_TIME_ZONE="Asia/Kolkata")

    assert (found["instances"], found["time_zone"]) == (["orders"], "Asia/Kolkata")
    assert [found[side]["started_at"] for side in ("before", "after")] == [
        "2026-03-03T19:30:00+05:30",
        "2026-03-10T19:30:00+05:30",
    ]
    assert found["database_time"]["change_ms_per_hour"] == 18_300


def test_text_from_the_source_stays_text_in_the_terminal_and_on_the_page(capsys, env, tmp_path):
    args = ("compare", "--team", "shop", "--after", AFTERNOON, "--top", "2")
    table = command(capsys, env, *args).out
    assert command(capsys, env, *args, "--out", str(tmp_path / "new/page.html")).status == 0
    page = (tmp_path / "new/page.html").read_text("utf-8")

    assert "<script>alert(x)</script>" in table and "\x1b" not in table + page
    assert "&lt;script&gt;alert(x)" in page and "<script" not in page
    assert "6 more, together +3.3 s per hour" in table
    assert "<title>2026-03-10 15:00 UTC: 24 s per hour</title>" in page
    assert "http" not in page.replace("http-equiv", "")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--instance", "order", "--after", AFTERNOON], "orders"),
        (["--after", "2026-03-04"], "The earlier period, Wed 2026-02-25 (a UTC day), is not in the lake"),
        (["--after", "2199-01-01"], "is in the future"),
        (["--around", "release 4.3"], "release 4.2"),
        (["--around", "now", "--after", AFTERNOON], "--around chooses both"),
        (["--team", "shop", "--engine", "oracle", "--after", AFTERNOON], "No instance matches"),
        ([], "Say what to compare"),
    ],
)
def test_a_question_without_an_answer_is_refused(capsys, env, args, message):
    outcome = command(capsys, env, "compare", *args)
    assert (outcome.status, outcome.out) == (64, "")
    assert message in outcome.err


@pytest.mark.parametrize("table", ["fct_wait_event_hourly", "fct_restart"])
def test_a_lake_without_a_newer_table_says_what_to_run(capsys, env, tmp_path, table):
    older = {"LAKEHOUSE_HOME": str(shutil.copytree(env["LAKEHOUSE_HOME"], tmp_path / "home"))}
    write_lake(older, f"drop table {table}")
    assert "lakehouse run" in command(capsys, older, "compare", "--after", AFTERNOON).err


def test_metabase_gives_the_same_comparison(env, fleet):
    filters = {
        "before": "2026-03-03T14:00..2026-03-03T16:00",
        "after": "2026-03-10 14:00 .. 2026-03-10 18:00",
    }
    cards = {card.key.removeprefix("compare_"): card for card in comparison_dashboard().cards}
    with connect(load_settings(env).lake) as con:

        def rows(key, **values):
            return (
                con.execute(*bind(card_sql(cards[key], cards[key].sql), values)).to_arrow_table().to_pylist()
            )

        # The command reads marks from the storage. The lake gets this one with the next run.
        sentences = [sentence.replace('1 mark ("release 4.2"), ', "") for sentence in fleet["summary"]]
        assert [row["sentence"] for row in rows("summary", **filters)] == sentences
        for key in {section.key for section in load_sections()} - {"marks"}:
            figures = [name for name, value in fleet[key][0].items() if isinstance(value, int | float)]
            assert [[row[name] for name in figures] for row in rows(key, **filters)] == [
                approx([row[name] for name in figures]) for row in fleet[key]
            ]
        assert [row["started_at"] for row in rows("observed")] == [march(3), march(10)]
        for after in ("2026-03-10T14:30..2026-03-10T16:00", "soon", "2026-03-10..2026-03-09"):
            with pytest.raises(duckdb.Error, match=r"is not a period|must end after"):
                rows("observed", after=after)
