"""`lakehouse backup`: incremental, verified, and never worse than the backup that it finds."""

import json
import signal
from datetime import timedelta
from itertools import count

import pytest

from elt import clock
from elt.errors import RefusedError
from elt.storage import records
from lakehouse.upkeep import backup as backups
from tests.support.backup import acceptance, assert_sound, files, lose, offload_without_the_backup
from tests.support.child import Boundary, Child
from tests.support.site import ON_BOTH, object_key
from tests.support.source import ago

pytestmark = ON_BOTH
KEY = object_key(ago(1))
MANIFEST = f"control/manifests/query_snapshot/{ago(1)}.json"


def test_a_backup_is_a_whole_archive_and_takes_what_is_added_later(site, source, backup, saved):
    assert files(backup, "raw") == files(site, "raw")
    assert clock.now() - backups.last_backup(site.settings) < timedelta(minutes=1)
    source.late_row(ago(1))
    source.register(3)
    site.command("offload")
    assert not backups.storage_is_behind(site.settings)
    records.write_record(site.store, "control/new/kind.json", {"entries": [{"at": "2026"}]})
    site.store.write("raw/apart/of/a/new/kind.parquet", site.store.read(KEY)[0], None)
    site.store.write("derived/cache.parquet", b"not backed up", None)

    assert "3 objects" in site.command("backup").out
    assert files(backup, "raw") == files(site, "raw")
    assert files(backup, "control").keys() == files(site, "control").keys()
    assert not backup.store.tags("derived")
    backup.remove("raw/apart/of/a/new/kind.parquet")
    assert_sound(backup)


def test_an_unchanged_backup_touches_only_its_own_record(site, saved, monkeypatch):
    touched, kind = set(), type(site.store)
    for method in ("read", "fetch", "write"):
        original = getattr(kind, method)
        monkeypatch.setattr(kind, method, lambda s, key, *a, f=original: touched.add(key) or f(s, key, *a))
    assert "nothing new" in site.command("backup").out
    assert touched == {"backup.json"}


def test_damage_in_the_storage_never_reaches_the_backup(site, source, backup, saved):
    good, last = files(backup), backups.last_backup(site.settings)
    [run] = site.store.tags("control/runs")
    spoiled = [
        KEY,
        f"control/manifests/query_snapshot/{ago(2)}.json",
        "control/index/query_snapshot.json",
        run,
    ]
    for key in spoiled:
        site.overwrite(key, site.store.read(key)[0][:-9])
    # A sound file in the wrong place is damage too.
    site.overwrite(object_key(ago(1), 2), site.store.read(object_key(ago(2), 2))[0])
    site.remove("raw/database_instance/part-000.parquet")
    records.write_record(site.store, "control/new.json", {})

    error = site.command("backup", expect=2).err
    assert all(key in error for key in (*spoiled, object_key(ago(1), 2), "lakehouse restore"))
    assert files(backup) == good | {"control/new.json": site.store.read("control/new.json")[0]}
    assert backups.last_backup(site.settings) == last

    site.command("restore")
    assert_sound(site)
    assert site.archived_ids() == source.ids()
    site.command("backup")


def test_a_record_that_is_json_but_does_not_fit_its_schema_is_damage_too(site, backup, saved):
    key, good = "control/acceptances/2026-01-01.json", {"acceptances": [acceptance("2026-01-02T00:00:00")]}
    records.write_record(site.store, key, good)
    site.command("backup")
    for spoiled, command, status in ((site, "backup", 2), (backup, "restore", 0)):
        spoiled.overwrite(key, spoiled.store.read(key)[0].replace(b"reason", b"season"))
        site.command(command, expect=status)
        assert records.read_record((backup if spoiled is site else site).store, key) == good
        site.command("restore" if spoiled is site else "backup")
        assert records.read_record(spoiled.store, key) == good


def test_an_emptied_storage_is_refused_even_once_a_run_has_filled_it(site, source, backup, saved):
    good = files(backup)
    lose(site)
    assert "lakehouse restore" in site.command("backup", expect=2).err
    source.purge_queries(ago(1))
    offload_without_the_backup(site)
    assert backups.storage_is_behind(site.settings)
    assert "history that the storage lacks" in site.command("backup", expect=2).err
    assert files(backup) == good


def test_a_storage_set_back_in_time_takes_nothing_from_the_backup(site, source, backup, saved):
    record = "control/acceptances/2026-01-01.json"
    entries = [acceptance("2026-01-02T00:00:00"), acceptance("2026-01-03T00:00:00")]
    old = files(site)
    source.late_row(ago(1))
    site.command("offload")
    records.write_record(site.store, record, {"acceptances": entries})
    site.command("backup")
    for key, content in old.items():
        site.overwrite(key, content)
    records.write_record(site.store, record, {"acceptances": entries[:1]})

    assert f"{KEY} lacks rows that the backup has" in site.command("backup", expect=2).err
    assert backup.archived_ids() == source.ids()
    assert records.read_record(backup.store, record) == {"acceptances": entries}
    site.command("restore")
    assert site.archived_ids() == source.ids()
    assert records.read_record(site.store, record) == {"acceptances": entries}
    assert_sound(site)


def test_another_archives_backup_is_neither_written_nor_restored(site, source, backup, saved):
    theirs = files(backup)
    lose(site)
    source.sql("update database_instance set created_at = created_at + interval '1 day' where id = 1")
    offload_without_the_backup(site)
    ours = files(site)
    for command in ("backup", "restore"):
        assert "belongs to another archive" in site.command(command, expect=2).err
    with pytest.raises(RefusedError, match="another archive"):
        backups.check(site.settings)
    assert (files(backup), files(site)) == (theirs, ours)


def test_a_place_that_overlaps_the_storage_is_refused(site, home):
    storage = site.env.get("LAKEHOUSE_STORAGE_URL", str(home / "storage"))
    for place in (storage, f"{storage}/", f"{storage}/raw/copy", storage.rpartition("/")[0]):
        for command in ("backup", "restore"):
            assert "inside the other" in site.command(command, place, expect=64).err
    assert "LAKEHOUSE_BACKUP_URL" in site.command("backup", expect=64).err
    assert not files(site)


def test_damage_in_the_backup_is_replaced(site, backup, saved):
    backup.overwrite(KEY, b"decayed")
    backup.overwrite(MANIFEST, b"{")
    backup.remove(object_key(ago(2)))
    site.command("backup")
    assert files(backup, "raw") == files(site, "raw")
    assert_sound(backup)


def test_a_copy_that_does_not_read_back_fails_the_backup(site, source, backup, monkeypatch):
    source.queries(ago(1), 1)
    site.command("offload")
    write = type(site.store).write
    with monkeypatch.context() as patch:
        patch.setattr(
            type(site.store), "write", lambda s, k, c, r: write(s, k, b"torn" if k == KEY else c, r)
        )
        assert "did not read back" in site.command("backup", expect=1).err
    assert backups.last_backup(site.settings) is None
    site.command("backup")
    assert_sound(backup)


def test_an_object_lost_before_its_backup_fails_the_chain_once_and_shows_in_a_restore(site, source, backup):
    source.queries(ago(1), 1, 2)
    site.command("offload")
    site.remove(KEY)
    with pytest.raises(RefusedError, match="no good copy"):
        backups.back_up(site.settings)
    assert "still lost: 1" in str(backups.back_up(site.settings))
    site.command("backup", expect=2)
    lose(site)
    assert KEY in site.command("restore", expect=2).err
    assert len(site.archived_ids()) == 48


def test_a_newer_format_stops_both_commands_before_any_write(site, source, backup, saved):
    newer = json.loads(backup.store.read(MANIFEST)[0]) | {"format_version": records.FORMAT_VERSION + 1}
    backup.overwrite(MANIFEST, json.dumps(newer).encode())
    source.late_row(ago(2))
    site.command("offload")
    before = files(backup)
    assert "newer than this release" in site.command("backup", expect=1).err
    lose(site)
    assert "newer than this release" in site.command("restore", expect=1).err
    assert (files(backup), files(site)) == (before, {})


@pytest.mark.slow
def test_a_backup_beside_a_run_neither_waits_nor_copies_a_torn_day(site, source, backup, saved):
    source.late_row(ago(1))
    run = Child(site.env, "offload", hold_at=Boundary(f"after store {KEY}")).until_held()
    site.command("backup")
    assert run.outcome().status == 0
    assert backup.archived_ids() == source.ids()
    assert_sound(backup)


@pytest.mark.slow
def test_a_backup_killed_after_any_write_still_restores(site, source, backup, saved, tmp_path):
    before, old = source.ids(), files(backup)
    # More versions than an object's footer remembers, so the new one cannot vouch for itself.
    for _ in range(9):
        source.late_row(ago(1))
        site.offload(ago(1))
    writes = ("after store raw/", "after store replaced/", "after store control/m", "after store control/i")
    for number in count(1):
        for key, content in old.items():
            if backup.store.read(key)[0] != content:
                backup.overwrite(key, content)
        lose(backup, "replaced")
        if Child(site.env, "backup", kill_at=Boundary(writes, number)).outcome().status != -signal.SIGKILL:
            break
        elsewhere = site.with_env(LAKEHOUSE_STORAGE_URL=str(tmp_path / f"restored-{number}"))
        elsewhere.command("restore")
        assert elsewhere.archived_ids() in (before, source.ids())
        assert_sound(elsewhere)
        site.command("backup")
        assert backup.archived_ids() == source.ids()
    assert number > 3
    assert_sound(backup)
