import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from elt.errors import UsageError
from lakehouse.config.settings import load_settings
from lakehouse.upkeep.maintenance import maintain
from publish import maintenance
from publish.lock import locked
from publish.maintenance import Maintained
from publish.maintenance_guard import check_deletable, check_layout
from tests.support.small_lake import BACKENDS, command, lake_env, read_lake, write_lake
from tests.support.webhook import Webhook

ARCHIVED = "raw/query_snapshot/dt=2026-01-01/instance_id=1/part-000.parquet"
# Two months of daily publishes, in snapshots 3 to 8, and then one day replaced.
HISTORY = (
    "create table t (dt date, n int, t varchar)",
    "alter table t set partitioned by (year(dt), month(dt))",
    *(f"insert into t select date '2026-01-29' + {day}, range, 'x' from range(10)" for day in range(6)),
    "begin; delete from t where dt = '2026-01-30'; insert into t values ('2026-01-30', 1000, null); commit",
)
TOTALS = "select count(*), sum(n) from t"


def stored(settings, *folders):
    return {key: settings.store.read(key) for folder in folders for key in settings.store.tags(folder)}


@pytest.mark.parametrize("backend", BACKENDS)
def test_it_compacts_then_expires_and_never_touches_the_archive(request, capsys, tmp_path, backend):
    env = lake_env(request, backend, tmp_path / "the DBA's 창고")
    settings = write_lake(env, *HISTORY)
    # Named as DuckLake names its own, and beside a folder whose name begins as the lake's does.
    for key in (ARCHIVED, "raw/ducklake-1.parquet", "control/a.parquet", "lake-old/ducklake-1.parquet"):
        settings.store.write(key, b"the only copy", None)
    settings.store.write("lake/main/t/ducklake-of-a-killed-publish.parquet", b"half", None)
    kept = stored(settings, "raw", "control", "lake-old")

    assert command(capsys, env, "maintain").out == (
        "Files in use: 6, now 2. Snapshots expired: 0. Files deleted: 1 (6 more next time). "
        "Tables checked and unchanged: 1.\n"
    )
    earlier = " union all ".join(f"{TOTALS} at (version => {version})" for version in (4, 8, 9))
    assert read_lake(settings, earlier) == [(20, 90), (60, 270), (51, 1225)]

    done = maintain(load_settings(env | {"LAKEHOUSE_SNAPSHOT_DAYS": "0"}))
    assert (done.snapshots_expired, done.files_waiting, len(settings.store.tags("lake"))) == (10, 0, 2)
    assert read_lake(settings, TOTALS) == [(51, 1225)]
    assert stored(settings, "raw", "control", "lake-old") == kept and len(kept) == 4


@pytest.mark.slow
def test_a_snapshot_expires_seven_days_after_it_was_replaced(tmp_path):
    settings = write_lake({"LAKEHOUSE_HOME": str(tmp_path)}, *HISTORY[:4])
    with closing(sqlite3.connect(settings.lake.catalog)) as catalog, catalog:
        for version, hours in enumerate([900, 800, 169, 167]):
            moment = str(datetime.now(UTC) - timedelta(hours=hours))
            catalog.execute(
                "update ducklake_snapshot set snapshot_time = ? where snapshot_id = ?", (moment, version)
            )
    maintain(settings)
    assert read_lake(settings, "select min(snapshot_id) from snapshots()") == [(2,)]


@pytest.mark.slow
def test_a_compaction_that_changes_a_value_stops_before_anything_goes_and_alerts(
    capsys, tmp_path, monkeypatch
):
    monkeypatch.setattr(
        maintenance, "_compact", lambda con: con.execute("update t set n = 1001 where n = 1000")
    )
    with Webhook() as hook:
        env = {
            "LAKEHOUSE_HOME": str(tmp_path),
            "LAKEHOUSE_SNAPSHOT_DAYS": "0",
            "LAKEHOUSE_WEBHOOK_URL": hook.url,
        }
        settings = write_lake(env, *HISTORY)
        before = stored(settings, "lake")
        outcome = command(capsys, env, "maintain")
    assert outcome.status == 1 and "changed the rows of t" in outcome.err
    assert before.items() <= stored(settings, "lake").items()
    [message] = hook.messages
    assert '"Failed maintenance"' in message


def test_it_waits_for_the_lock(tmp_path, monkeypatch):
    settings, events = load_settings({"LAKEHOUSE_HOME": str(tmp_path)}), []

    def write(writer, work):
        events.append("maintained")
        return Maintained(0, 0, 0, 0, 0, 0)

    monkeypatch.setattr("publish.lock.Writer.write", write)
    thread = threading.Thread(target=maintain, args=(settings,))
    with locked(settings.lake):
        thread.start()
        thread.join(0.3)
        events.append("released")
    thread.join()
    assert events == ["released", "maintained"]


def link(storage: Path, name: str, target: str) -> None:
    (storage / target).mkdir(parents=True, exist_ok=True)
    (storage / name).parent.mkdir(parents=True, exist_ok=True)
    (storage / name).symlink_to(storage / target)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("lake", "."),
        ("lake", ".."),
        ("lake", "raw"),
        ("lake", "raw/query_snapshot"),
        ("lake", "control"),
        ("raw", "lake/kept"),
        ("control", "lake"),
        ("raw/query_snapshot/dt=2026-01-01", "lake/main"),
        ("lake/main/t", "raw"),
    ],
)
def test_a_link_between_the_lake_and_the_archive_is_refused(capsys, tmp_path, name, target):
    storage = tmp_path / "disk" / "storage"
    link(storage, name, target)
    env = {"LAKEHOUSE_HOME": str(tmp_path / "home"), "LAKEHOUSE_STORAGE_URL": str(storage)}
    load_settings(env).store.write(ARCHIVED, b"the only copy", None)
    outcome = command(capsys, env | {"LAKEHOUSE_SNAPSHOT_DAYS": "0"}, "maintain")
    assert outcome.status == 64 and "Maintenance is refused" in outcome.err
    assert (storage / ARCHIVED).read_bytes() == b"the only copy"


def test_a_lake_linked_to_another_disk_is_allowed(tmp_path):
    link(tmp_path / "storage", "lake", "../fast-disk")
    settings = load_settings({"LAKEHOUSE_HOME": str(tmp_path)})
    settings.store.write(ARCHIVED, b"the only copy", None)
    assert check_layout(settings.lake, settings.store) is None


def test_a_home_inside_the_lake_is_refused(capsys, tmp_path):
    env = {"LAKEHOUSE_HOME": str(tmp_path / "lake" / "home"), "LAKEHOUSE_STORAGE_URL": str(tmp_path)}
    outcome = command(capsys, env, "maintain")
    assert outcome.status == 64 and "LAKEHOUSE_HOME is inside" in outcome.err


@pytest.mark.parametrize("backend", BACKENDS)
def test_another_archive_nested_in_the_lake_is_refused(request, capsys, tmp_path, backend):
    env = {"LAKEHOUSE_STORAGE_URL": str(tmp_path / "storage")} | lake_env(request, backend, tmp_path / "home")
    nested = load_settings(env | {"LAKEHOUSE_STORAGE_URL": env["LAKEHOUSE_STORAGE_URL"] + "/lake/staging"})
    nested.store.write(ARCHIVED, b"the only copy", None)
    outcome = command(capsys, env | {"LAKEHOUSE_SNAPSHOT_DAYS": "0"}, "maintain")
    assert outcome.status == 64 and f"staging/{ARCHIVED}" in outcome.err
    assert nested.store.read(ARCHIVED)[0] == b"the only copy"


@pytest.mark.slow
def test_an_archived_file_that_someone_registered_with_the_lake_is_not_deleted(capsys, tmp_path):
    archived = tmp_path / "storage" / ARCHIVED
    archived.parent.mkdir(parents=True)
    env = {"LAKEHOUSE_HOME": str(tmp_path), "LAKEHOUSE_SNAPSHOT_DAYS": "0"}
    write_lake(
        env,
        f"copy (select 1 as n) to '{archived}'; create table t (n int)",
        f"call ducklake_add_data_files('lake', 't', '{archived}', hive_partitioning => false)",
        "drop table t",
    )
    outcome = command(capsys, env, "maintain")
    assert outcome.status == 64 and f"would delete {archived}" in outcome.err
    assert archived.exists()


@pytest.mark.parametrize(
    "key", ["lake/../raw/ducklake-1.parquet", "lake-old/ducklake-1.parquet", "lake/a.parquet"]
)
def test_only_ducklakes_own_files_in_its_own_folder_may_be_deleted(tmp_path, key):
    settings = load_settings({"LAKEHOUSE_HOME": str(tmp_path)})
    with pytest.raises(UsageError, match="would delete"):
        check_deletable(settings.lake, [f"{settings.storage}/{key}"])
