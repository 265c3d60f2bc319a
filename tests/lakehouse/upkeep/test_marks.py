"""`lakehouse mark`, as a CI job and a DBA use it."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from elt import clock
from elt.errors import UsageError
from elt.findings import acks, history
from elt.marks import Mark, find_mark, read_marks, record_mark
from elt.transform import warehouse
from lakehouse.config.settings import load_settings
from tests.support.backup import lose
from tests.support.small_lake import BACKENDS, command, lake_env
from tests.support.source import ago

AT = ("--at", "2026-03-04T14:30")
RECORD = "control/marks/2026-03.json"


@pytest.fixture
def mark(capsys, tmp_path):
    """On a host that knows nothing but the storage, before any run."""

    def mark(*args, **env):
        own = {"LAKEHOUSE_HOME": str(tmp_path / "home"), "LAKEHOUSE_STORAGE_URL": str(tmp_path / "storage")}
        return command(capsys, own | env, "mark", *args)

    return mark


def listed(mark, *filters):
    return json.loads(mark("--list", "--format", "json", *filters).out)


def test_a_mark_needs_only_the_storage_and_made_twice_is_one(mark, tmp_path):
    settings = {"LAKEHOUSE_TIME_ZONE": "Asia/Seoul", "LAKEHOUSE_CATALOG_URL": "not a URL"}
    first = mark("release\n4.2", *AT, "--team", "shop", **settings)
    assert first.status == 0 and '"release 4.2" at 2026-03-04 14:30 KST, for team shop' in first.out
    assert "no archive yet" in first.err and not (tmp_path / "home").exists()
    assert "Already" in mark("release 4.2", "--at", "2026-03-04T05:30Z", "--team", "shop").out
    assert "Already" not in mark("release 4.2", "--at", "2026-03-04T05:31Z", "--team", "search").out

    [only] = listed(mark, "--team", "SHOP")
    assert (only["marked_at"], only["applies_to"]) == ("2026-03-04T05:30:00", "team shop")


def test_a_job_that_is_tried_again_makes_no_second_mark_but_a_later_deploy_does(mark):
    for minutes in (0, 9, 60):
        with clock.set_to(datetime(2026, 3, 4, 12) + timedelta(minutes=minutes)):
            mark("deploy")
    assert [each["marked_at"][11:16] for each in listed(mark)] == ["12:00", "13:00"]


def test_a_removal_holds_against_a_slow_clock_and_the_mark_can_be_made_again(mark):
    mark("deploy", *AT)
    [made] = listed(mark)
    assert made["mark_id"] in mark("--remove", made["mark_id"], "--remove", "m0000").err
    assert listed(mark) == [made]
    with clock.set_to(clock.now() - timedelta(hours=1)):
        assert mark("--remove", made["mark_id"][:6]).status == 0
        assert listed(mark) == []
        mark("deploy", *AT)
    assert [each["mark_id"] for each in listed(mark)] == [made["mark_id"]]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("", "Give one of"),
        ("x --list", "Give one of"),
        ("' '", "empty"),
        ("x --team ''", "--team is empty"),
        ("x" * 501, "Cut it"),
        ("x --at noon", "not a time"),
        ("x --at 2199-01-01T00:00", "over a day from now"),
        ("--list --at now", "go with a text"),
        ("--remove mabcd --team shop", "Leave out the filters"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_usage_records_nothing(mark, tmp_path, line, named):
    outcome = mark(*shlex.split(line))
    assert outcome.status == 64 and named in outcome.err and not list(tmp_path.iterdir())


def test_a_marks_text_stays_text(mark):
    mark("=1+1 | [x](http://a) <b> \x1b[2J `c` @all", *AT)
    assert "\\x1b[2J" in mark("--list").out and "\x1b" not in mark("--list").out
    assert ",'=1+1 |" in mark("--list", "--format", "csv").out
    escaped = r"=1+1 \| \[x\](http\://a) \<b\> \\x1b\[2J \`c\` \@all |"
    assert escaped in mark("--list", "--format", "markdown").out


def test_a_damaged_record_is_reported_and_never_replaced(mark, tmp_path):
    mark("deploy", *AT)
    (tmp_path / "storage" / RECORD).write_text("{")
    for outcome in (mark("another", *AT), mark("--list")):
        assert outcome.status == 1 and f"{RECORD} is damaged" in outcome.err
    assert (tmp_path / "storage" / RECORD).read_text() == "{"


@pytest.mark.parametrize("backend", BACKENDS)
def test_jobs_that_mark_at_once_lose_nothing(request, backend, tmp_path):
    store = load_settings(lake_env(request, backend, tmp_path)).store
    marks = [Mark.new(f"deploy {n % 8}", datetime(2026, 3, 4), {}, "ci") for n in range(16)]
    with ThreadPoolExecutor(len(marks)) as jobs:
        are_new = [is_new for _, is_new in jobs.map(lambda each: record_mark(store, each), marks)]
    assert sum(are_new) == 8 and {each.id for each in read_marks(store)} == {each.id for each in marks}


def test_a_mark_is_found_by_its_id_or_as_the_newest_with_its_text():
    old, new = (Mark.new("Deploy", datetime(2026, 3, day), {}, "ci") for day in (1, 2))
    assert [find_mark([old, new], given) for given in ("deploy", old.id, old.id[:7])] == [new, old, old]
    assert find_mark([old, new], "Deploy", lambda each: each is old) is old
    with pytest.raises(UsageError, match="The nearest are: Deploy"):
        find_mark([old, new], "deplyo")


def test_a_mistyped_name_is_refused_but_one_that_is_only_in_the_source_is_not(site, source, saved):
    ci = site.with_env(LAKEHOUSE_SOURCE_URL="")
    source.register(3)
    assert "The nearest are: db" in ci.command("mark", "x", "--instance", "db3", expect=64).err
    assert "for instance db3" in site.command("mark", "x", "--instance", "DB3").out
    assert "once it is archived" in ci.command("mark", "x", "--team", "new", "--allow-unknown").err
    assert "for instance db1" in ci.command("mark", "x", "--instance", "1").out
    ci.command("mark", "everywhere")
    rows = json.loads(ci.command("mark", "--list", "--instance", "db1", "--format", "json").out)
    assert {(row["applies_to"], row["instances"]) for row in rows} == {
        ("instance db1", 1),
        ("the whole fleet", 2),
    }


def test_a_backup_brings_marks_back_and_no_removed_one(site, saved):
    for text in ("kept", "removed"):
        site.command("mark", text, *AT)
    site.command("backup")
    site.command("mark", "--remove", find_mark(read_marks(site.store), "removed").id)
    site.command("restore")
    assert [each.text for each in read_marks(site.store)] == ["kept"]
    site.command("backup")
    lose(site, "control/marks")
    site.command("restore")
    assert [each.text for each in read_marks(site.store)] == ["kept"]


@pytest.mark.parametrize("key", [RECORD, acks.KEY, history.KEY])
def test_verify_names_a_damaged_record_that_the_next_build_needs(site, saved, key):
    site.store.write(key, b"{", None)
    assert f"{key} is damaged" in site.command("verify", expect=2).err


@pytest.mark.slow
def test_the_next_run_takes_a_new_or_removed_mark_and_builds_no_day(site, source):
    def marks_after_a_run():
        assert "transform  no day changed" in site.run().out
        with warehouse.connect(site.settings.dbt) as con:
            return con.execute("select mark_text from archive.marks").fetchall()

    for day in (ago(2), ago(1)):
        source.queries(day, 1, 2)
    site.start_with("run")
    site.command("mark", "deploy", *AT)
    assert marks_after_a_run() == [("deploy",)]
    site.command("mark", "--remove", read_marks(site.store)[0].id)
    assert marks_after_a_run() == []
