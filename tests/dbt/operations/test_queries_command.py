"""`lakehouse queries`, on a lake of the shared build's tables."""

import csv
import json
from datetime import date, timedelta

import pytest
from rich.cells import cell_len
from rich.console import Console

from lakehouse.answers.queries.sparkline import sparkline
from tests.dbt.operations.masking_cases import SECRET
from tests.dbt.operations.team_cases import DIGEST, NEGATIVE_ID
from tests.support.small_lake import command, write_lake

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("operations")]

TABLES = (
    *("dim_instance", "dim_query", "dim_query_plan", "fct_query_daily", "mart_findings"),
    *("mart_query_shift", "mart_query_traffic", "mart_plan_regression", "mart_finding_history"),
)


@pytest.fixture(scope="module")
def env(operations, tmp_path_factory):
    home = tmp_path_factory.mktemp("queries")
    sources = {name: name for name in TABLES} | {"pipeline_published_days": "archive.published_days"}
    with operations[1].connect() as con:
        for name, source in sources.items():
            con.execute(f"copy {source} to '{home}/{name}.parquet'")
    env = {"LAKEHOUSE_HOME": str(home)}
    write_lake(env, ";".join(f"create table {name} as from '{home}/{name}.parquet'" for name in sources))
    return env


@pytest.fixture
def queries(capsys, env):
    return lambda *args, **settings: command(capsys, env | settings, "queries", *args)


def rows(queries, *args):
    return json.loads(queries(*args, "--format", "json").out)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("0%", ["percent"]),
        ("a_b", ["percent"]),
        ("'); --", ["percent"]),
        ("STRASSE οδος été", [DIGEST]),
        ("from t where", [DIGEST, NEGATIVE_ID]),
        (NEGATIVE_ID, [NEGATIVE_ID]),
        ("-- =cmd", [NEGATIVE_ID]),
        ("a%b", []),
    ],
)
def test_the_search_is_literal_whatever_the_case_and_heaviest_first(queries, text, ids):
    assert [row["query_id"] for row in rows(queries, text, "--instance", "texts")] == ids


def test_the_top_by_load_joins_registrations_and_says_what_it_left_out(queries):
    [top] = rows(queries, "--team", "search", "--limit", "1")
    assert (top["instance_name"], top["query_id"], top["days_observed"]) == ("texts", DIGEST, 30)
    assert (top["avg_latency_ms"], len(top["sparkline"])) == (9, 30)
    shown = queries("--team", "search", "--limit", "1").out
    assert "The heaviest 1 of 3 queries (team search), by total time in 2026-03-02 to 2026-03-31" in shown
    assert "Not observed in these days: no texts." in shown
    assert "last seen 2026-02-21" in queries("long ago").out


def test_one_id_gives_its_history_on_each_instance_that_has_it(queries):
    found = rows(queries, "--id", "a", "--team", "ships daily", "--team", "renamed")
    assert [(each["instance_name"], len(each["days"]), len(each["shifts"])) for each in found] == [
        ("daily releases", 31, 1),
        ("harmless release", 31, 0),
    ]
    assert sum(day["calls"] for day in found[0]["days"]) == found[0]["calls"] == 247_000
    shown = queries("--id", "a", "--instance", "one release", LAKEHOUSE_TIME_ZONE="Asia/Seoul").out
    assert "select a" in shown and "KST: Mean latency stepped up from 10 ms to 30 ms" in shown
    assert "add --instance" in queries("--id", "a").out


def test_a_negative_id_and_the_start_of_a_digest_can_be_typed(queries):
    [negative] = rows(queries, "--id", NEGATIVE_ID)
    assert [plan["plan_shape"] for plan in negative["plans"]] == ["Seq Scan"]
    assert [each["query_id"] for each in rows(queries, "--id", DIGEST[:12].upper())] == [DIGEST]


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (("--id", NEGATIVE_ID[:-1]), f"The nearest are: {NEGATIVE_ID}"),
        (("--id", NEGATIVE_ID, "--team", "shop"), "but it has on texts"),
        (("--team", "serch"), "The nearest are: search"),
        (("x", "--id", "a"), "not both"),
        (("--json",), "--json is no option"),
        (("--to", "2020-01-01"), "It runs from 2026-02-20 to 2026-03-31"),
    ],
)
def test_what_is_not_there_is_named_with_what_is(queries, args, named):
    outcome = queries(*args)
    assert (outcome.status, outcome.out) == (64, "") and named in outcome.err


def test_a_querys_text_stays_text(queries):
    assert "\\x1b[2J" in (shown := queries("--id", NEGATIVE_ID, "--literals").out) and "\x1b" not in shown
    assert "\n````\n" in queries("--id", NEGATIVE_ID, "--literals", "--format", "markdown").out
    [row] = csv.DictReader(
        queries(NEGATIVE_ID, "--literals", "--format", "csv").out.splitlines(keepends=True)
    )
    assert row["query_id"] == NEGATIVE_ID and row["query_text"].startswith("'-- =cmd")


@pytest.mark.parametrize("output", ["table", "json", "csv", "markdown"])
def test_a_literal_is_found_but_shown_only_on_request(queries, output):
    asked = (SECRET[:5], "--format", output)
    assert "raw texts" in (shown := queries(*asked).out) and "example" not in shown
    assert "example" in queries(*asked, "--literals").out
    assert "example" not in queries("--id", "later", "--format", output).out


def test_ids_are_said_to_share_a_text_only_if_its_literals_are_known(queries):
    sharing = {each["instance_name"] for each in rows(queries, "--id", "later") if each["same_text"]}
    assert sharing == {"raw texts", "digests"}


def test_the_list_fits_a_narrow_terminal(queries, monkeypatch):
    monkeypatch.setattr("lakehouse.answers.document.out", Console(force_terminal=True, width=80))
    *listing, _ = queries("--team", "search").out.rstrip().rsplit("\n\n", 1)
    assert max(map(cell_len, listing[0].splitlines())) <= 80 and f"    {DIGEST[:12]}: " in listing[0]


def test_a_sparkline_tells_idle_from_unobserved():
    days = [date(2026, 3, 1) + timedelta(n) for n in range(4)]
    assert sparkline({days[0]: 0, days[2]: 4, days[3]: 7}, days[0], days[3]) == "▁·▅█"
