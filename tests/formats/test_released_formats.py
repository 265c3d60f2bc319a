"""Each folder here is a storage that a release wrote, with the rows expected from it. Never edit one.

A new format version gets a new folder. version-1 holds a late row, a verified backup, a relabelled instance,
an accepted day, and a day whose rows were saved as text during schema drift.

Each lake-*.tar.xz is what release 0.1.0 added to that storage in two publishes, the first with another uptime
target: the lake's files, the control records that changed, the catalog (as pg_dump's SQL for PostgreSQL), and
in rows.json every row that the release then read at both versions. The catalog's data path was changed
to /srv/lakehouse/storage/lake/.
"""

import json
import shutil
import tarfile
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from elt.storage.records import FORMAT_VERSION
from lakehouse.config.settings import load_settings
from lakehouse.demo.schema import transaction
from publish.lake import connect
from tests.support.small_lake import command
from tests.support.source import Source, ago

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent


def install(version, tmp_path):
    shutil.copytree(HERE / f"version-{version}" / "storage", tmp_path / "storage")
    return {"LAKEHOUSE_HOME": str(tmp_path)}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_as_expected(capsys, env, version):
    for query, rows in json.loads((HERE / f"version-{version}" / "expected.json").read_bytes()).items():
        assert json.loads(command(capsys, env, "sql", query, "--format", "json").out) == rows
    assert command(capsys, env, "verify", "--no-source", "--to", "2026-03-02").status == 0


def every_row(env, at=None):
    with connect(load_settings(env).lake, at=at) as con:
        return {
            table: [row for (row,) in con.sql(f"select to_json(r) from {table} r order by 1").fetchall()]
            for (table,) in con.sql("show tables").fetchall()
        }


@pytest.mark.parametrize("catalog", ["sqlite", "postgres"])
def test_a_released_lake_is_read_as_it_is_and_upgraded_with_its_history(catalog, request, tmp_path, capsys):
    env = install(1, tmp_path)
    with tarfile.open(HERE / "version-1" / f"lake-{catalog}.tar.xz") as stored:
        for member in stored:
            (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / member.name).write_bytes(stored.extractfile(member).read())
    if catalog == "postgres":
        env["LAKEHOUSE_CATALOG_URL"] = request.getfixturevalue("postgres").create_database()
        with transaction(env["LAKEHOUSE_CATALOG_URL"]) as cursor:
            cursor.execute((tmp_path / "catalog.sql").read_text("utf-8"))
            cursor.execute(
                "update ducklake_metadata set value = %s where key = 'data_path'",
                (f"{tmp_path}/storage/lake/",),
            )
    released = {int(at): rows for at, rows in json.loads((tmp_path / "rows.json").read_bytes()).items()}
    newest, storage = released[max(released)], contents(tmp_path / "storage")

    assert every_row(env) == newest
    assert "Last success" in command(capsys, env, "status").out
    assert contents(tmp_path / "storage") == storage

    (tmp_path / "targets.toml").write_text("[defaults]\nuptime_pct = 95\n")
    outcome = command(capsys, env | {"LAKEHOUSE_TARGETS": str(tmp_path / "targets.toml")}, "publish")
    assert outcome.status == 0, outcome.err
    assert_as_expected(capsys, env, 1)
    upgraded = every_row(env)
    assert upgraded.keys() >= newest.keys()
    assert {json.loads(row)["target_pct"] for row in upgraded["mart_uptime_slo"]} == {95}
    runs = [{json.loads(row)["run_id"] for row in rows["pipeline_run_log"]} for rows in (newest, upgraded)]
    assert runs[0] <= runs[1]
    assert {at: every_row(env, at) for at in released} == released


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_is_read_whole(version, tmp_path, capsys):
    env = install(version, tmp_path)
    objects = contents(tmp_path / "storage" / "raw")
    outcome = command(capsys, env, "rebuild")
    assert outcome.status == 0, outcome.err
    assert_as_expected(capsys, env, version)
    assert "Last success" in command(capsys, env, "status").out
    assert contents(tmp_path / "storage" / "raw") == objects


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_can_be_added_to(version, tmp_path, capsys, source_url):
    env = install(version, tmp_path) | {"LAKEHOUSE_SOURCE_URL": source_url}
    source, day = Source(source_url), date(2026, 3, 1)
    source.register(1, since=day)  # As the archive knows it.
    source.sql("select setval('query_snapshot_id_seq', 1000)")
    source.late_row(day)
    [path] = (tmp_path / "storage" / "raw" / "query_snapshot" / f"dt={day}").rglob("part-000.parquet")
    before = pq.ParquetFile(path).read().to_pylist()
    assert command(capsys, env, "offload", "--from", str(day), "--to", str(day)).status == 0
    *kept, added = pq.ParquetFile(path).read().to_pylist()
    assert kept == before and added["id"] == 1001


@pytest.mark.parametrize("args", [["run"], ["offload"], ["rebuild"]], ids=str)
def test_a_newer_format_is_refused_untouched(args, tmp_path, capsys, source_url):
    env = install(1, tmp_path) | {"LAKEHOUSE_SOURCE_URL": source_url}
    for path in (tmp_path / "storage" / "control").rglob("*.json"):
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": FORMAT_VERSION + 1}))
    Source(source_url).register(1)
    Source(source_url).fill(ago(1), 1)
    before = contents(tmp_path / "storage")
    outcome = command(capsys, env, *args)
    assert outcome.status == 1 and "upgrade dbtower-lakehouse" in outcome.err
    assert contents(tmp_path / "storage") == before


def test_an_object_of_a_newer_format_is_refused_untouched(tmp_path, capsys, source_url, monkeypatch):
    env, source = {"LAKEHOUSE_HOME": str(tmp_path), "LAKEHOUSE_SOURCE_URL": source_url}, Source(source_url)
    source.register(1)
    source.fill(ago(1), 1)
    with monkeypatch.context() as newer:
        newer.setattr("elt.archive.parquet.FORMAT_VERSION", FORMAT_VERSION + 1)
        newer.setattr("elt.archive.parquet.check_version", lambda *_: None)
        assert command(capsys, env, "offload").status == 0
    source.late_row(ago(1))
    before = load_settings(env).store.tags("raw")
    outcome = command(capsys, env, "offload")
    assert outcome.status == 1 and "upgrade dbtower-lakehouse" in outcome.err
    assert load_settings(env).store.tags("raw") == before


def test_ordinary_records_have_only_the_fields_that_the_first_release_knows(site, source):
    """So that an operator can go back to it. It ignores a record's new top-level keys, but no others."""

    def entry_fields(records):
        found = set()
        for key, content in records.items():
            record = json.loads(content)
            for entries in (record.get("objects", {}), record.get("days", {})):
                found |= {(key.split("/")[1], name) for entry in entries.values() for name in entry}
        return found

    source.fill(ago(1), 1, 2)
    site.offload()
    site.judge(ago(1))
    root = HERE / "version-1" / "storage"
    released = {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.glob("control/**/*.json")
    }
    ours = {key: site.store.read(key)[0] for key in site.store.tags("control") if key.endswith(".json")}
    assert {"manifests", "index", "gate"} == {kind for kind, _ in entry_fields(ours)}
    assert entry_fields(ours) <= entry_fields(released)
