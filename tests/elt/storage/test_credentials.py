"""S3 keys from boto3's chain, for the store and for DuckDB. Metadata look-ups are off, and S3 is local."""

import json
import os
import time
from datetime import UTC, datetime, timedelta

import boto3
import pytest

from elt.errors import TransientError, UsageError
from elt.storage.s3 import s3_client
from elt.storage.store import S3Location
from lakehouse.config.settings import load_settings
from publish import lake
from publish.query import run_query
from tests.support.small_lake import read_lake, write_lake

NOWHERE = "http://127.0.0.1:9"


@pytest.fixture
def env(tmp_path):
    assert os.environ["AWS_EC2_METADATA_DISABLED"] == "true"
    return {
        "LAKEHOUSE_HOME": str(tmp_path / "home"),
        "LAKEHOUSE_STORAGE_URL": "s3://bucket",
        "AWS_ENDPOINT_URL": NOWHERE,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "credentials"),
    }


@pytest.fixture
def on_minio(env, minio):
    return env | {
        "LAKEHOUSE_STORAGE_URL": f"s3://{minio.create_bucket()}",
        "AWS_ENDPOINT_URL": minio.endpoint,
    }


def issue_keys(minio, path, allowed="s3:*"):
    """Real temporary keys from MinIO, as a credential process prints them. They are due for renewal."""
    sts = boto3.client(
        "sts",
        endpoint_url=minio.endpoint,
        region_name=minio.region,
        aws_access_key_id=minio.access_key,
        aws_secret_access_key=minio.secret_key,
    )
    statement = {"Effect": "Allow", "Action": [allowed], "Resource": ["arn:aws:s3:::*"]}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    keys = sts.assume_role(RoleArn="arn:minio:iam:::role/test", RoleSessionName="test", Policy=policy)
    soon = (datetime.now(UTC) + timedelta(minutes=5)).isoformat()
    path.with_suffix(".new").write_text(json.dumps(keys["Credentials"] | {"Version": 1, "Expiration": soon}))
    path.with_suffix(".new").replace(path)


def assert_archive_and_lake_work(env):
    settings = write_lake(env, "create table t as select 7 as n")
    assert read_lake(settings, "from t") == [(7,)]
    assert len(settings.store.tags("lake")) == 1


def test_a_profile_gives_its_keys_its_endpoint_and_its_region(on_minio, minio, tmp_path):
    (tmp_path / "config").write_text(f"[profile dba]\nregion = eu-north-1\nendpoint_url = {minio.endpoint}\n")
    (tmp_path / "credentials").write_text(
        f"[dba]\naws_access_key_id = {minio.access_key}\naws_secret_access_key = {minio.secret_key}\n"
    )
    env = on_minio | {"AWS_PROFILE": "dba", "AWS_ENDPOINT_URL": ""}
    storage = load_settings(env).storage
    assert (storage.endpoint, storage.region) == (minio.endpoint, "eu-north-1")
    assert_archive_and_lake_work(env)


def test_a_profile_may_assume_a_role(on_minio, minio, tmp_path):
    (tmp_path / "config").write_text(
        f"[profile dba]\nrole_arn = arn:minio:iam:::role/test\nsource_profile = login\nregion = us-east-1\n"
        f"endpoint_url = {minio.endpoint}\n"
        f"[profile login]\naws_access_key_id = {minio.access_key}\n"
        f"aws_secret_access_key = {minio.secret_key}\n"
    )
    env = on_minio | {"AWS_PROFILE": "dba"}
    assert_archive_and_lake_work(env)
    assert lake.s3_options(load_settings(env).storage)["session_token"]


def test_renewed_keys_reach_an_open_store_and_an_open_query(on_minio, minio, tmp_path, monkeypatch):
    keys = tmp_path / "keys.json"
    (tmp_path / "config").write_text(f"[default]\ncredential_process = cat {keys}\n")
    issue_keys(minio, keys)
    assert_archive_and_lake_work(on_minio)
    monkeypatch.setattr(lake, "KEY_CHECK_SECONDS", 0.05)
    # In place of keys that have expired, these may not read.
    issue_keys(minio, keys, allowed="s3:ListBucket")
    settings = load_settings(on_minio)
    [file] = settings.store.tags("lake")

    with run_query(settings.lake, "from t") as query:
        with pytest.raises(UsageError, match="may not use"):
            settings.store.read(file)
        with pytest.raises(Exception, match="403"):
            query.fetchall()
        issue_keys(minio, keys)
        assert settings.store.read(file)[0].startswith(b"PAR1")
        deadline = time.monotonic() + 30
        while True:
            try:
                assert query.fetchall() == [(7,)]
                break
            except Exception as error:
                assert "403" in str(error) and time.monotonic() < deadline


def test_static_keys_win_over_a_profile_and_ignore_its_region(env, tmp_path):
    (tmp_path / "config").write_text("[default]\ncredential_process = false\nregion = eu-north-1\n")
    storage = load_settings(env | {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret-1"}).storage
    options = lake.s3_options(storage)
    assert (options["access_key_id"], options["region"]) == ("id", "us-east-1")


def test_a_location_does_not_take_the_endpoint_of_another_from_the_environment(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", NOWHERE)
    client = s3_client(S3Location("backup", "", None, "eu-north-1", "id", "secret-1"), 1)
    assert client.meta.endpoint_url == "https://s3.eu-north-1.amazonaws.com"


@pytest.mark.parametrize(
    ("more", "config", "error", "words"),
    [
        ({}, "", UsageError, "No S3 keys were found"),
        ({"AWS_ACCESS_KEY_ID": "id"}, "", UsageError, "AWS_SECRET_ACCESS_KEY is not set"),
        ({"AWS_PROFILE": "nobody"}, "", UsageError, r"\(nobody\) could not be found"),
        ({}, "not a config", UsageError, "Unable to parse config file"),
        ({}, "[default]\ncredential_process = false", TransientError, "keys could not be fetched"),
        ({}, "[default]\ncredential_process = echo no JSON", TransientError, "keys could not be fetched"),
        ({}, "[default]\ncredential_process = /no/such/program", TransientError, "/no/such/program"),
    ],
)
def test_keys_that_cannot_be_had_are_explained(env, tmp_path, more, config, error, words):
    (tmp_path / "config").write_text(config)
    with pytest.raises(error, match=words):
        load_settings(env | more).store.read("key")
