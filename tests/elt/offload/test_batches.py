"""Days that are saved together on S3: requests overlap in a safe order, and a fault stays with its day."""

import threading
from contextlib import suppress
from urllib.parse import unquote

import pytest

from benchmarks.relay import relayed
from elt.archive.manifest import read_manifest
from elt.errors import TransientError, UsageError
from elt.source.reader import TableReader
from elt.specs import QUERIES
from elt.storage.s3 import S3Store
from tests.support.backup import assert_sound, backup, lose  # noqa: F401
from tests.support.site import object_key
from tests.support.source import ago

DAYS = [ago(3), ago(2), ago(1)]


@pytest.fixture
def backend():
    return "servers"


@pytest.fixture(autouse=True)
def rows(source):
    for day in DAYS:
        source.queries(day, 1, 2)


def requests_of(site, minio, command, together):
    """The relay answers none of the six requests for objects with the method `together` until it has all."""
    all_six, met = threading.Barrier(6, timeout=5), threading.Event()

    def hold(request):
        if request.startswith(together) and "/raw/query_snapshot/" in request and not met.is_set():
            with suppress(threading.BrokenBarrierError):
                all_six.wait()
                met.set()

    with relayed(minio, hold=hold) as (endpoint, requests):
        site.with_env(AWS_ENDPOINT_URL=endpoint).command(*command)
    assert met.is_set(), command
    return list(map(unquote, requests))


def test_the_objects_of_several_days_are_under_way_together(site, source, minio, backup):  # noqa: F811
    for day in DAYS:
        source.health(day, 1, 2)
    requests = requests_of(site, minio, ["offload"], "PUT")
    written = [
        each.partition("/query_snapshot")[0]
        for each in requests
        if each.startswith("PUT") and "/query_snapshot" in each
    ]
    folders = [each.rpartition("/")[2] for each in written]
    # The plan, the mark of unfinished days, and at the end their sums and that they are settled.
    assert folders == ["index"] * 2 + ["raw"] * 6 + ["manifests"] * 3 + ["index"] * 2
    requests_of(site, minio, ["gate"], "GET")
    requests_of(site, minio, ["backup"], "PUT")
    lose(site)
    requests_of(site, minio, ["restore"], "PUT")
    assert site.archived_ids() == source.ids()
    assert_sound(site)


@pytest.mark.parametrize("refused", [object_key(ago(2)), f"control/manifests/query_snapshot/{ago(2)}.json"])
def test_a_write_that_is_refused_costs_only_its_own_day(site, source, monkeypatch, refused):
    write = S3Store.write

    def refuse(self, key, *rest):
        if key == refused:
            raise UsageError("injected")
        return write(self, key, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(S3Store, "write", refuse)
        assert "injected" in site.command("offload", expect=64).err
    saved = site.store.tags("control/manifests/query_snapshot")
    assert sorted(saved) == [f"control/manifests/query_snapshot/{day}.json" for day in (ago(3), ago(1))]
    site.offload()
    assert site.archived_ids() == source.ids()
    assert_sound(site)


def test_what_the_source_sent_before_it_failed_is_saved(site, monkeypatch):
    spool = TableReader.spool

    def fail(self, partition, path):
        if partition.key == object_key(ago(2), 2):
            raise TransientError("injected")
        return spool(self, partition, path)

    monkeypatch.setattr(TableReader, "spool", fail)
    assert "injected" in site.command("offload", expect=1).err
    sent = [object_key(ago(3), 1), object_key(ago(3), 2), object_key(ago(2), 1)]
    assert sorted(site.store.tags("raw/query_snapshot")) == sent
    assert_sound(site)


def test_a_write_that_fails_once_does_not_hide_the_odd_rows_of_its_object(site, source, monkeypatch):
    source.sql("alter table query_snapshot drop constraint query_snapshot_pkey")
    source.sql("alter table query_snapshot alter id drop identity if exists, alter id drop not null")
    source.sql("update query_snapshot set id = null where id = 1")
    write, faults = S3Store.write, {object_key(ago(3)): TransientError("injected")}

    def fail_once(self, key, *rest):
        if key in faults:
            raise faults.pop(key)
        return write(self, key, *rest)

    monkeypatch.setattr("elt.archive.batch.WAITING_BYTES", 0)
    monkeypatch.setattr(S3Store, "write", fail_once)
    assert "injected" in site.command("offload", expect=1).err
    site.offload()
    assert read_manifest(site.store, QUERIES, ago(3))[object_key(ago(3))].odd_rows == 1


@pytest.mark.parametrize("limit", ["elt.offload.batches.BATCH_SECONDS", "elt.archive.batch.WAITING_BYTES"])
def test_slow_or_large_days_do_not_wait_for_later_ones(site, source, monkeypatch, limit):
    spool, stored = TableReader.spool, {}

    def look(self, partition, path):
        stored[partition.key] = set(site.store.tags("raw/query_snapshot"))
        return spool(self, partition, path)

    monkeypatch.setattr(limit, 0)
    monkeypatch.setattr(TableReader, "spool", look)
    site.offload()
    assert stored[object_key(ago(2))] == {object_key(ago(3), 1), object_key(ago(3), 2)}
    assert site.archived_ids() == source.ids()
    assert_sound(site)
