"""`lakehouse erase`: the text leaves every file, stays out, and takes no row with it."""

import base64
import gzip
import io
import json
import shutil
import signal
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pytest

from elt.archive.layout import ASIDE, MAIN
from elt.erasure import record
from elt.marks import Mark, read_marks, record_mark
from elt.storage import locks
from lakehouse.pipeline.access import source_session
from lakehouse.pipeline.stages.offloading import save_apart
from tests.support.backup import assert_sound, files, lose
from tests.support.child import Boundary, Child
from tests.support.search import files_holding
from tests.support.site import ON_BOTH, object_key
from tests.support.small_lake import read_lake, write_lake
from tests.support.source import ago, at

TEXT = "zelda.o'hara@example.com"
# Every spelling of the text, and every piece of it that these tests plant, has this.
START = "zelda.o"
TABLES = ("query_snapshot", "plan_snapshot", "config_param_change", "backup_run")
TEXT_COLUMNS = ("query_text", "plan_shape", "new_value", "detail")
QUOTED = TEXT.replace("'", "''")
ERASE = ("erase", TEXT, "--reason", f"request 4711 of {TEXT}", "--yes")
# A fact that keeps texts, as the real project's do, and a title that is cut inside the text.
TEXTS_MODEL = """-- depends_on: {{ source('archive', 'build_days') }}
select dt, id, query_text, left(query_text, 12) || '…' as title
from archive.query_snapshot where dt in (select dt from archive.build_days)
"""
TEXTS_CONTRACT = """
  - name: fct_texts
    columns:
      - {name: dt, data_type: date}
      - {name: id, data_type: bigint}
      - {name: query_text, data_type: varchar}
      - {name: title, data_type: varchar}
"""


def add_queries(source, day, **options):
    """Of instance 1's queries, one has the text, and one is cut off inside it."""
    source.queries(day, 1, 2, count=3, **options)
    for query_id, text in (("q1", f"z '{QUOTED}' in mails"), ("q2", f"select a = '{QUOTED[:13]}")):
        source.sql(
            "update query_snapshot set query_text = %s where query_id = %s and instance_id = 1",
            text,
            query_id,
        )


def add_events(source, day):
    source.sql("insert into plan_snapshot values (1, 1, 'q1', 'ab', %s, %s)", f"Filter({TEXT})", at(day, 1))
    hourly = "select n + 1, 1, %s + n * interval '1 hour', 'ab', 1, false from generate_series(0, 23) n"
    source.sql(f"insert into config_snapshot {hourly}", at(day, 0))
    change = "insert into config_param_change values (1, 1, 1, %s, 'mail_to', null, %s, 'ADDED')"
    source.sql(change, at(day, 1), TEXT)
    source.backup(1, at(day, 1))
    source.sql("update backup_run set detail = %s", json.dumps({"notified": TEXT}))
    odd = "insert into query_snapshot values (9000, 1, '1970-01-01', 'q9', %s, 1, 1, 1)"
    source.sql(odd, f"select '{QUOTED}'")


def archived(site):
    return {table: site.archived(table) for table in TABLES} | {"aside": site.archived(name=ASIDE)}


def without_texts(tables):
    return {
        table: [{name: row[name] for name in row if name not in TEXT_COLUMNS} for row in rows]
        for table, rows in tables.items()
    }


def holding(tmp_path, site, *others, text=START):
    """Every file in the home and in these stores that holds the text."""
    folders = [site.settings.home]
    for each in (site, *others):
        if isinstance(folder := each.settings.storage, Path):
            folders.append(folder)
            continue
        folders.append(folder := tmp_path / f"download-{time.time_ns()}")
        for key in each.store.all_keys():
            (folder / key).parent.mkdir(parents=True, exist_ok=True)
            each.store.fetch(key, folder / key)
    return [str(path) for path in files_holding(text, *folders)]


def in_catalog(site):
    tables = ("ducklake_file_column_stats", "ducklake_table_column_stats")
    return START in str([site.lake(f"from __ducklake_metadata_lake.{table}") for table in tables])


@pytest.fixture
def offloaded(site, source, backup):
    for day in (ago(2), ago(1)):
        add_queries(source, day)
    add_events(source, ago(1))
    site.command("offload")
    site.command("backup")


@pytest.fixture
def everywhere(site, source, backup):
    """The text is in each kind of place that can come to hold one."""
    models = Path(site.env["LAKEHOUSE_DBT_PROJECT"], "models")
    (models / "fct_texts.sql").write_text(TEXTS_MODEL)
    (models / "models.yml").write_text((models / "models.yml").read_text() + TEXTS_CONTRACT)
    audit = models / "fct_row_audit_daily.sql"
    more = "'plan_snapshot', 'config_snapshot', 'config_param_change', 'backup_run'"
    audit.write_text(audit.read_text().replace("'backup_run'", more))
    for day in (ago(2), ago(1)):
        add_queries(source, day)
        source.health(day, 1, 2)
    add_events(source, ago(1))
    source.sql("alter table query_snapshot rename calls to executions")
    site.command("offload")
    source.sql("alter table query_snapshot rename executions to calls")
    site.command("offload")
    site.command("backup")
    for side in (site, backup):
        side.overwrite(object_key(ago(1)), side.store.read(object_key(ago(1)))[0][:-100])
    site.with_env(LAKEHOUSE_BACKUP_URL="").command("offload")
    with source_session(site.settings) as session:
        save_apart(site.settings, session)
    moment = datetime(2026, 3, 4)
    record_mark(site.store, Mark(id="m1", text=f"for {TEXT}", marked_at=moment, operator="ann", at=moment))
    site.run()
    # Two more snapshots, of which the first has a file of deletions.
    write_lake(site.env, "create table own as from fct_texts", "delete from own where id % 5 = 0")
    home = site.settings.home
    (home / "report.html").write_text(f"<td>{TEXT.replace(chr(39), '&#x27;')}</td>")
    (home / "scratch" / "killed").mkdir()
    site.store.fetch(object_key(ago(2)), home / "scratch" / "killed" / "0.parquet")
    with (home / "dbt" / "logs" / "dbt.log").open("a") as log:
        log.write(f"Could not convert {TEXT}")


def snapshots(site):
    """The texts' rows in every snapshot that has them, with their row ids."""
    [(newest,)] = site.lake("from current_snapshot()")
    return [
        read_lake(site.settings, f"select rowid, * from {table} order by id", at=version)
        for table, version in (("fct_texts", newest - 2), ("own", newest - 1), ("own", newest))
    ]


def pages_holding(store, folder):
    """The damaged copies in a folder that have the text in a compressed page."""
    found = []
    for key in store.tags(folder):
        pages = store.read(key)[0].split(b"\x28\xb5\x2f\xfd")[1:]
        for page in pages:
            stream, content = (
                pa.CompressedInputStream(pa.BufferReader(b"\x28\xb5\x2f\xfd" + page), "zstd"),
                b"",
            )
            with suppress(OSError):
                while byte := stream.read(1):
                    content += byte
            found += [key] if b"hara@example" in content else []
    return found


@ON_BOTH
def test_after_an_erasure_with_kills_no_file_holds_the_text_and_nothing_else_has_changed(
    site,
    source,
    backup,
    backend,
    everywhere,
    tmp_path,
):
    before, lake_before, ledger = archived(site), snapshots(site), site.store.read("control/gate/ledger.json")
    planted = " ".join(holding(tmp_path, site, backup))
    for place in (MAIN, ASIDE, "odd_rows", "control/apart", "control/marks", "lake/", "warehouse.duckdb"):
        assert place in planted
    assert in_catalog(site)
    assert pages_holding(site.store, "control/quarantine")
    assert pages_holding(backup.store, "replaced")

    # Each leaves something half done: two names for one file, an object ahead of its manifest, a file that
    # the catalog does not list yet, and a draft.
    kills = [Boundary(f"after store {key}") for key in ("raw/odd_rows", "raw/query_snapshot", "lake/")]
    kills = [*kills, Boundary("after draft of an object")] if backend == "embedded" else kills[1:]
    for boundary in kills:
        killed = Child(site.env, *ERASE, kill_at=boundary).outcome()
        assert killed.status == -signal.SIGKILL, killed.err
        assert without_texts(archived(site)) == without_texts(before)
        if boundary.name.endswith("query_snapshot"):
            site.command("verify")
    assert "is not finished" in site.command("status").out
    assert "is not finished" in site.command("offload").err

    done = site.command(*ERASE)
    assert "the text is gone" in done.out
    assert "Metabase's cache" in done.out
    assert START not in done.out + done.err + str(site.alerts.payloads)
    assert holding(tmp_path, site, backup) == []
    assert not in_catalog(site)
    assert not pages_holding(site.store, "control/quarantine") + pages_holding(backup.store, "replaced")

    after = archived(site)
    assert without_texts(after) == without_texts(before)
    texts = {"z '[erased]' in mails", "select a = '[erased]", "select 1", "select 2", "select 3"}
    assert {row["query_text"] for row in after["query_snapshot"]} == texts
    assert after["backup_run"][0]["detail"] == '{"notified": "[erased]"}'
    assert [mark.text for mark in read_marks(site.store)] == ["for [erased]"]
    for old, new in zip(lake_before, snapshots(site), strict=True):
        assert [row[:3] for row in new] == [row[:3] for row in old]
        assert {row[3] for row in new} == texts
    assert site.lake("select count(*) from fct_texts where title = 'z ''[erased]…'") == [(96,)]
    assert site.store.read("control/gate/ledger.json") == ledger
    [entry] = record.read_erasures([site.store]).by_id.values()
    # Two queries on two days, also aside and apart; four other rows, also apart; the odd row during drift.
    assert (entry.reason, entry.rows) == ("request 4711 of [erased]", 3 * 192 + 2 * 4 + 1)
    site.command("verify")
    site.command("backup", "--deep")

    # The source still has the rows, and the queries go on running.
    add_queries(source, ago(1), hours=(23.9, 23.91))
    ran = site.run()
    assert ran.err == ""
    in_lake = [id_ for (id_,) in site.lake("select id from fct_texts order by id")]
    assert in_lake == site.archived_ids() == source.ids()[:-1]
    assert site.lake("select count(*) from fct_texts where query_text = 'z ''[erased]'' in mails'") == [(97,)]
    site.with_env(LAKEHOUSE_SNAPSHOT_DAYS="0").command("maintain")
    site.command("verify")
    assert "Erased " in site.command("status").out
    assert holding(tmp_path, site, backup) == []


def test_without_yes_it_shows_where_the_text_is_and_changes_nothing(site, backup, offloaded, monkeypatch):
    before = files(site), files(backup)
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{TEXT}\n"))
    shown = site.command("erase", "--reason", "request 4711").out
    for place in ("storage", "backup"):
        assert [place, "raw/query_snapshot", "2", "query_text", "192"] in map(str.split, shown.splitlines())
    assert "Archived rows with the text: 196." in shown
    assert START not in shown
    assert "--reason" in site.command("erase", TEXT, "--yes", expect=64).err
    assert (files(site), files(backup)) == before
    assert not (site.settings.home / record.KEY).exists()


def test_a_short_or_common_text_is_refused_with_its_count(site, source):
    source.queries(ago(1), 1, count=12, every=720)
    source.sql("update query_snapshot set query_text = query_text || ' from orders where a = ''top secret'''")
    site.command("offload")
    before = files(site)
    for text, why in (("top", "too short"), ("select ", "SQL's own words"), ("orders", "12 of 12")):
        refused = site.command("erase", text, "--reason", "why", "--yes", expect=2).err
        assert why in refused
        assert "24 archived rows" in refused
    assert files(site) == before
    assert "rows changed: 24." in site.command("erase", "top secret", "--reason", "why", "--yes").out


def test_ids_and_other_peoples_files_keep_the_text_and_are_named(site, source):
    source.queries(ago(1), 1)
    source.sql(
        "update query_snapshot set query_id = '41114111', query_text = 'id = 41114111', calls = 41114111"
    )
    site.command("offload")
    (site.settings.home / "notes.txt").write_text("card 41114111")
    packed = base64.b64encode(gzip.compress(b'["41114111"]'))
    (site.settings.home / "sent.html").write_bytes(b"<script>" + packed + b"</script>")
    site.store.write("exports/cards.csv", b"41114111", None)
    shown = site.command("erase", "41114111", "--reason", "why", "--yes", expect=2).out
    left = shown.partition("Searched everything again")[2]
    assert all(each in left for each in ("query_id 48", "notes.txt", "sent.html", "exports/cards.csv"))
    rows = {(row["query_id"], row["query_text"], row["calls"]) for row in site.archived()}
    assert rows == {("41114111", "id = [erased]", 41114111)}
    assert (site.settings.home / "notes.txt").read_text() == "card 41114111"


@pytest.mark.parametrize("lost", ["an object", "the storage", "the storage and the home"])
def test_it_stays_erased_after_a_restore_from_an_older_backup(
    site, source, backup, offloaded, tmp_path, lost
):
    older = shutil.copytree(backup.settings.storage, tmp_path / "older")
    untouched = files(site.with_env(LAKEHOUSE_STORAGE_URL=str(older)))
    add_queries(source, ago(1), hours=(23.9, 23.91))
    site.command("offload")
    site.command(*ERASE)
    erased = archived(site)
    if lost == "an object":
        site.remove(object_key(ago(2)))
    else:
        lose(site)
    if lost == "the storage and the home":
        shutil.rmtree(site.settings.home / "control")
    else:
        site = site.with_env(LAKEHOUSE_BACKUP_URL="")
    site.command("restore", older)
    assert holding(tmp_path, site) == []
    assert files(site.with_env(LAKEHOUSE_STORAGE_URL=str(older))) == untouched
    assert site.command("offload").err == ""
    assert archived(site) == erased
    assert len(site.store.tags("raw/odd_rows")) == 1
    assert_sound_but_for_odd_rows(site)

    # A backup into the older one erases there too.
    site.command("backup", older, "--deep")
    assert holding(tmp_path, site, site.with_env(LAKEHOUSE_STORAGE_URL=str(older))) == []


def test_a_restore_that_takes_minutes_keeps_the_files_that_it_has_rewritten(
    site, backup, offloaded, tmp_path, monkeypatch
):
    older = shutil.copytree(backup.settings.storage, tmp_path / "older")
    site.command(*ERASE)
    erased, remove = archived(site), locks.remove_abandoned
    lose(site)
    monkeypatch.setattr(locks, "remove_abandoned", lambda parent, older_than: remove(parent, 0))
    site.with_env(LAKEHOUSE_BACKUP_URL="").command("restore", older)
    assert archived(site) == erased


def assert_sound_but_for_odd_rows(site):
    for key, content in files(site, "raw/odd_rows").items():
        site.remove(key)
        assert_sound(site)
        site.store.write(key, content, None)


def test_a_home_and_storage_that_are_older_than_the_erasure_learn_of_it_from_the_backup(
    site,
    source,
    backup,
    tmp_path,
):
    add_queries(source, ago(1))
    source.health(ago(1), 1, 2)
    site.start_with("run")
    write_lake(site.env, f"create table own as select 'to {QUOTED}' as query_text")
    home, copy = site.settings.home, tmp_path / "copy"
    shutil.copytree(home, copy)
    site.command(*ERASE)
    shutil.rmtree(home)
    shutil.copytree(copy, home)

    site.command("backup")
    assert files_holding(START, backup.settings.storage) == []
    site.command("restore")
    site.run()
    assert holding(tmp_path, site, backup) == []
    assert site.lake("from own") == [("to [erased]",)]
    assert site.published() == site.archived_ids() == source.ids()
    site.command("verify")


@pytest.mark.parametrize("same_host", [True, False])
def test_an_offload_that_is_under_way_does_not_bring_the_text_back(
    site, source, backup, offloaded, tmp_path, same_host
):
    add_queries(source, ago(3))
    env = (
        site.env
        if same_host
        else site.env
        | {"LAKEHOUSE_HOME": str(tmp_path / "other"), "LAKEHOUSE_STORAGE_URL": str(site.settings.storage)}
    )
    held = Boundary(f"before store {object_key(ago(3))}")
    offload = Child(env, "offload", "--from", ago(3), hold_at=held).until_held()
    erasure = Child(site.env, *ERASE, hold_at=Boundary(f"before store {record.KEY}"))
    if same_host:
        assert all(erasure.is_busy() for _ in range(25))
    first, second = (offload, erasure) if same_host else (erasure, offload)
    assert (first.outcome().status, second.outcome().status) == (0, 0)
    site.command("backup")
    assert files_holding(START, backup.settings.storage) == []
    if not same_host:
        site.command("transform")
    assert holding(tmp_path, site, backup) == []
    assert site.archived_ids() == [id_ for id_ in source.ids() if id_ != 9000]


def test_a_damaged_record_neither_stops_the_offload_nor_lets_the_text_in(
    site, source, backup, offloaded, tmp_path
):
    site.command(*ERASE)
    site.overwrite(record.KEY, b"{")
    add_queries(source, ago(1), hours=(23.9, 23.91))
    assert "is damaged" in site.command("offload").err
    assert site.archived_ids() == source.ids()[:-1]
    assert holding(tmp_path, site) == []

    # Without the home's copy, the rows still come first, and the backup's copy then takes the text out.
    (site.settings.home / record.KEY).unlink()
    add_queries(source, ago(1), hours=(23.95, 23.96))
    site.command("offload")
    assert holding(tmp_path, site) != []
    site.command("restore")
    assert holding(tmp_path, site) == []
    assert site.archived_ids() == source.ids()[:-1]


def test_a_row_is_the_same_row_on_both_sides_though_only_one_has_its_text_masked(site, source, backup):
    add_queries(source, ago(1))
    site.command("offload")
    site.command("backup")
    lose(site)
    add_queries(source, ago(1), hours=(23.9, 23.91))
    site.with_env(LAKEHOUSE_BACKUP_URL="", LAKEHOUSE_MASK_LITERALS="true").command("offload")
    site.command("restore")
    site.command("backup")
    assert site.archived_ids() == backup.archived_ids() == source.ids()
