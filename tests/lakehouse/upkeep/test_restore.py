"""`lakehouse restore`: it fills an empty storage and repairs a used one, and loses nothing newer."""

import hashlib
import io
import signal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from elt.archive.index import read_index
from elt.archive.manifest import read_manifest
from elt.specs import QUERIES
from elt.storage import records
from lakehouse.upkeep import backup as backups
from tests.support.backup import acceptance, assert_sound, files, lose, offload_without_the_backup
from tests.support.child import Boundary, Child
from tests.support.site import ON_BOTH, object_key
from tests.support.source import ago, at

pytestmark = ON_BOTH
KEY = object_key(ago(1))


def test_an_old_backup_repairs_only_what_is_damaged_or_missing(site, source, backup, saved):
    source.late_row(ago(1))
    source.register(3)
    source.queries(ago(1), 3)
    site.command("offload")
    good, tags = files(site, "raw"), site.store.tags("raw")
    backed_up = backup.store.tags("raw") | backup.store.tags("control")
    assert "nothing" in site.command("restore").out
    broken = {object_key(ago(2), 1), object_key(ago(2), 2)}
    site.remove(object_key(ago(2), 1))
    site.overwrite(object_key(ago(2), 2), b"decayed")

    assert "2 objects and 0 control records" in site.command("restore").out
    assert files(site, "raw") == good
    assert {key for key, tag in site.store.tags("raw").items() if tag != tags[key]} <= broken
    assert list(files(site, "control/quarantine").values()) == [b"decayed"]
    assert backup.store.tags("raw") | backup.store.tags("control") == backed_up
    assert_sound(site)


def test_repair_keeps_to_its_days_and_the_registries(site, saved):
    registry = "raw/database_instance/part-000.parquet"
    for key in (KEY, object_key(ago(2)), registry, "control/spare/database_instance.copy"):
        site.remove(key)
    assert backups.repair(site.settings, [ago(1)]).repaired == 2
    assert site.store.read(KEY) and site.store.read(registry)
    assert site.store.read(object_key(ago(2))) is None
    assert backups.repair(site.settings).repaired == 1
    assert_sound(site)


def test_an_older_version_of_a_lost_object_is_kept_and_the_manifest_is_not_lowered(
    site, source, backup, saved
):
    source.late_row(ago(1))
    site.command("offload")
    site.remove(KEY)
    error = site.command("restore", expect=2).err
    assert "only an older version: 48 rows, where the lost one had 49" in error
    assert read_manifest(site.store, QUERIES, ago(1))[KEY].rows == 49
    assert list(files(site, "control/quarantine").values()) == [backup.store.read(KEY)[0]]
    assert "only an older version" in site.command("backup", expect=2).err

    # RUNBOOK.md's way to settle for the older version.
    site.remove(f"control/manifests/query_snapshot/{ago(1)}.json")
    site.command("restore")
    assert site.archived_ids() == source.ids()[:-1]
    assert_sound(site)


def test_damage_in_the_backup_is_not_restored_and_the_rest_is(site, source, backup, saved):
    backup.overwrite(KEY, backup.store.read(object_key(ago(1), 2))[0])
    backup.overwrite(f"control/manifests/query_snapshot/{ago(2)}.json", b"")
    backup.overwrite("control/index/query_snapshot.json", b"[]")
    backup.remove("raw/database_instance/part-000.parquet")
    lose(site)
    assert KEY in site.command("restore", expect=2).err
    assert site.store.read(KEY) is None
    assert len(site.archived_ids()) == 3 * 48
    assert site.archived_ids("database_instance") == [1, 2]
    # The loss is on record, so a run takes the rows from the source again.
    site.command("offload")
    assert site.archived_ids() == source.ids()
    assert_sound(site)


def test_a_plain_copy_of_a_released_storage_is_a_backup(site, backup):
    released = Path(__file__).parents[2] / "formats" / "version-1" / "storage"
    site.command("restore", released)
    site.command("backup")
    objects = {str(path.relative_to(released)): path.read_bytes() for path in released.rglob("*.parquet")}
    assert files(site, "raw") == files(backup, "raw") == objects
    assert files(site, "control/acceptances", "control/gate") == {
        str(path.relative_to(released)): path.read_bytes() for path in released.glob("control/[ag]*/*")
    }
    assert_sound(site)


def test_a_place_without_a_backup_is_an_error_but_no_failed_repair(site, backup):
    assert "There is nothing in" in site.command("restore", expect=64).err
    assert backups.repair(site.settings).repaired == 0
    assert backups.last_backup(site.settings) is None


def test_a_lost_storage_that_a_run_has_refilled_ends_as_the_union(site, source, backup):
    told = "control/acceptances/2026-01-01.json"
    entries = [acceptance("2026-01-02T00:00:00"), acceptance("2026-01-03T00:00:00")]
    source.register(3)
    for day in (ago(9), ago(8), ago(2)):
        source.queries(day, 1, 2)
    source.backup(1, at(ago(2), 1))
    source.backup(2, at(ago(2), 2))
    site.command("offload")
    source.sql("update database_instance set team_label = 'old' where id = 1")
    source.sql("update backup_run set verify_status = 'FAILED' where instance_id = 1")
    site.command("offload")
    records.write_record(site.store, told, {"acceptances": entries[:1]})
    site.command("backup")

    lose(site)
    source.late_row(ago(8))
    source.queries(ago(1), 1, 2)
    every_id = source.ids()
    source.purge_queries(at(ago(8), 12))
    source.sql("update database_instance set team_label = 'new' where id = 1")
    source.sql("delete from database_instance where id = 3")
    source.sql("update backup_run set verify_status = 'VERIFIED' where instance_id = 1")
    offload_without_the_backup(site)
    assert read_index(site.store, QUERIES).day(ago(8)).purged_before
    records.write_record(site.store, told, {"acceptances": entries[1:]})

    site.command("restore")
    assert_sound(site)
    assert "nothing" in site.command("restore").out
    site.command("offload")
    assert [(row["id"], row["revision"]) for row in site.archived()] == [(id_, 0) for id_ in every_id]
    assert [
        (row["id"], row["team_label"], row["is_deleted"]) for row in site.archived("database_instance")
    ] == [
        *((1, team, False) for team in (None, "old", "new")),
        (2, None, False),
        *((3, None, deleted) for deleted in (False, True)),
    ]
    verified = [row["verify_status"] for row in site.archived("backup_run")]
    assert verified == [None, "FAILED", "VERIFIED", None]
    assert records.read_record(site.store, told) == {"acceptances": entries}
    assert read_index(site.store, QUERIES).day(ago(8)).purged_before is None
    site.command("backup")
    assert files(backup, "raw") == files(site, "raw")


def test_rows_that_a_run_has_saved_again_keep_the_hash_that_acceptances_know(site, source, backup, saved):
    source.late_row(ago(1))
    site.command("offload")
    site.command("backup")
    accepted = read_index(site.store, QUERIES).day(ago(1)).content_hash
    lose(site)
    offload_without_the_backup(site)
    assert read_index(site.store, QUERIES).day(ago(1)).content_hash != accepted
    site.command("restore")
    assert read_index(site.store, QUERIES).day(ago(1)).content_hash == accepted


@pytest.mark.slow
def test_a_run_fills_an_emptied_storage_from_the_backup(site, source, backup):
    for day in (ago(2), ago(1)):
        source.fill(day, 1, 2)
    site.run()
    every_id = source.ids()
    source.purge_queries(ago(1))
    lose(site)
    site.run()
    assert site.published() == site.archived_ids() == every_id


def test_two_histories_of_the_same_hours_are_not_mixed(site, source, backup, saved):
    lose(site)
    source.sql("update query_snapshot set calls = calls + 1 where instance_id = 1")
    offload_without_the_backup(site)
    ours = site.archived()
    assert f"{KEY} has another history" in site.command("restore", expect=2).err
    assert site.archived() == ours
    theirs = backup.store.read(KEY)[0]
    assert theirs in files(site, "control/apart").values()
    # The backup keeps both as well, and the daily one fails only once.
    site.command("backup", expect=2)
    backups.back_up(site.settings)
    assert backup.store.read(KEY)[0] == theirs
    assert site.store.read(KEY)[0] in files(backup, "replaced").values()


def test_files_that_no_manifest_describes_are_checked_and_repaired_too(site, backup, saved):
    rows, foreign = site.store.read(KEY)[0], io.BytesIO()
    pq.write_table(pa.table({"value": ["infinity"]}), foreign)
    good = {
        f"control/apart/{KEY}.{hashlib.sha256(rows).hexdigest()[:16]}": rows,
        "raw/new_kind/ours.parquet": rows,
        "raw/new_kind/foreign.parquet": foreign.getvalue(),
    }
    for key, content in good.items():
        site.store.write(key, content, None)
    site.command("backup")
    for key, content in good.items():
        site.overwrite(key, content[:-20])
    site.command("backup", expect=2)
    site.command("restore")
    assert good.items() <= files(site).items() and good.items() <= files(backup).items()


@pytest.mark.slow
def test_a_restore_killed_at_any_stage_is_finished_by_the_next(site, source, backup, saved):
    every_id = source.ids()
    source.purge_queries(at(ago(1), 12))
    source.late_row(ago(1))
    every_id += source.ids()[-1:]
    stages = (
        "control/runs",
        "raw/database_instance",
        f"control/manifests/query_snapshot/{ago(2)}",
        object_key(ago(2)),
        KEY,
        object_key(ago(1), 2),
        "control/index/query_snapshot",
    )

    def start_over():
        lose(site)
        offload_without_the_backup(site)

    def is_killed(stage):
        status = Child(site.env, "restore", kill_at=Boundary(f"after store {stage}")).outcome().status
        assert status in (0, -signal.SIGKILL), stage
        return bool(status)

    start_over()
    for stage in stages:
        if not is_killed(stage):
            # Writes to S3 overlap, so the restore before this one had got past the stage.
            assert site.archived_ids() == every_id
            assert_sound(site)
            start_over()
            assert is_killed(stage), stage
    site.command("restore")
    assert site.archived_ids() == every_id
    assert_sound(site)


@pytest.mark.slow
def test_the_lake_comes_back_on_the_other_kind_of_store(site, source, backup, backend, minio, tmp_path):
    for day in (ago(3), ago(2), ago(1)):
        source.fill(day, 1, 2, hours=(0, 2) if day == ago(2) else (0, 24))
    site.run(expect=2)
    site.command("accept", ago(2), "--reason", "DBTower was down")
    site.command("backup")
    every_id = source.ids()
    source.purge_queries(ago(1))
    other = str(tmp_path / "moved") if backend == "servers" else f"s3://{minio.create_bucket()}/moved"
    (site.settings.home / "warehouse.duckdb").unlink()
    (site.settings.home / "catalog.sqlite").unlink(missing_ok=True)
    moved = site.with_env(**minio.env, LAKEHOUSE_STORAGE_URL=other, LAKEHOUSE_CATALOG_URL="")
    moved.command("restore")
    assert_sound(moved)
    moved.run()
    assert moved.published() == every_id
    moved.command("verify")
    moved.command("backup")
    assert not backup.store.tags("replaced")
