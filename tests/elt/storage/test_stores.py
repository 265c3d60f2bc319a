"""One suite for the directory and for S3."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from elt.errors import FormatError, LakehouseError
from elt.storage.records import read_record, update_record
from elt.storage.store import ConflictError
from lakehouse.config.settings import load_settings
from tests.support.small_lake import BACKENDS, lake_env


@pytest.fixture(params=BACKENDS)
def store(request, tmp_path):
    return load_settings(lake_env(request, request.param, tmp_path / "home")).store


def test_what_is_written_is_read_back_with_its_tag(store, tmp_path):
    (tmp_path / "in").write_bytes(b"\0file")
    tags = store.write("a/b", b"bytes", None), store.write("a/c=1/d", tmp_path / "in", None)
    assert store.read("a/b") == (b"bytes", tags[0])
    assert store.fetch("a/c=1/d", tmp_path / "out") == tags[1]
    assert (tmp_path / "out").read_bytes() == b"\0file"
    assert store.tags("a") == {"a/b": tags[0], "a/c=1/d": tags[1]}


def test_a_missing_object_is_none(store, tmp_path):
    assert (store.read("no/such"), store.fetch("no/such", tmp_path / "out"), store.tags("no")) == (
        None,
        None,
        {},
    )


def test_a_write_over_a_version_that_it_did_not_read_is_refused(store):
    first = store.write("key", b"1", None)
    store.write("key", b"2", first)
    for stale in (None, first):
        with pytest.raises(ConflictError):
            store.write("key", b"3", stale)
    assert store.read("key")[0] == b"2"


def test_a_listing_starts_after_a_key_and_stays_in_its_folder(store):
    for key in ("runs/01/a", "runs/02/a", "runs/02/b", "runs/03/a", "runs2/04"):
        store.write(key, b"", None)
    assert list(store.tags("runs", after="runs/02/a")) == ["runs/02/b", "runs/03/a"]


def test_updates_of_one_record_at_once_all_count(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: update_record(store, "r.json", lambda old: old | {str(n): n}), range(12)))
    assert sorted(read_record(store, "r.json").values()) == list(range(12))


@pytest.mark.parametrize(
    ("content", "error", "words"),
    [(b'{"format_version": 2}', FormatError, "upgrade"), (b'{"format', LakehouseError, "damaged")],
)
def test_a_record_that_cannot_be_understood_is_left_untouched(store, content, error, words):
    store.write("r.json", content, None)
    with pytest.raises(error, match=words):
        update_record(store, "r.json", lambda _: {})
    assert store.read("r.json")[0] == content
