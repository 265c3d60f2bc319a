"""Storages that differ from a plain MinIO: a private certificate authority, and their use of ETags."""

import pytest
import trustme

from elt.errors import LakehouseError, UsageError
from elt.storage.store import ConflictError
from lakehouse.config.settings import load_settings
from tests.support.s3_relay import S3Relay
from tests.support.small_lake import read_lake, write_lake


@pytest.fixture
def env(minio, tmp_path):
    storage = f"s3://{minio.create_bucket()}"
    return minio.env | {"LAKEHOUSE_HOME": str(tmp_path), "LAKEHOUSE_STORAGE_URL": storage}


def test_a_storage_that_refuses_quoted_etags_still_gets_conditional_writes(minio, env):
    with S3Relay(minio, quoted_etags=False) as relay:
        store = load_settings(env | {"AWS_ENDPOINT_URL": relay.endpoint}).store
        first = store.write("key", b"1", None)
        second = store.write("key", b"2", first)
        with pytest.raises(ConflictError):
            store.write("key", b"lost", first)
        assert store.read("key") == (b"2", second)
        store.write("key", b"3", second)
    assert [condition.startswith('"') for condition in relay.conditions] == [True, False, False, False]


def test_a_real_conflict_is_not_tried_again_with_a_bare_etag(minio, env):
    with S3Relay(minio, bare_etags=False) as relay:
        store = load_settings(env | {"AWS_ENDPOINT_URL": relay.endpoint}).store
        first = store.write("key", b"1", None)
        store.write("key", b"2", first)
        with pytest.raises(ConflictError):
            store.write("key", b"lost", first)
    assert relay.conditions == [first, first]


@pytest.fixture
def private(minio, env, tmp_path):
    """The settings of a storage whose certificate was signed by the authority in `it's ca.pem`."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "it's ca.pem")
    with S3Relay(minio, authority) as relay:
        yield env | {"AWS_ENDPOINT_URL": relay.endpoint}


@pytest.mark.parametrize("named_in", ["AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "the profile"])
def test_a_private_authority_is_trusted_by_the_archive_and_the_lake(private, tmp_path, named_in):
    bundle = str(tmp_path / "it's ca.pem")
    (tmp_path / "config").write_text(f"[default]\nca_bundle = {bundle}\n")
    more = {"AWS_CONFIG_FILE": str(tmp_path / "config")} if named_in == "the profile" else {named_in: bundle}

    settings = write_lake(private | more, "create table t as select 7 as n")

    assert read_lake(settings, "from t") == [(7,)]
    assert len(settings.store.tags("lake")) == 1


def test_an_unknown_authority_is_refused_and_the_setting_is_named(private):
    with pytest.raises(UsageError, match="AWS_CA_BUNDLE"):
        load_settings(private).store.read("key")
    with pytest.raises(LakehouseError, match=r"(?i)certificate"):
        write_lake(private, "create table t as select 7 as n")
    with pytest.raises(UsageError, match=r"AWS_CA_BUNDLE=missing\.pem is not a file"):
        load_settings(private | {"AWS_CA_BUNDLE": "missing.pem"})
