"""The commands that Compose runs at a start, with the environment that Compose gives them."""

import json
import os
import re
import stat
import subprocess
import sys
import time
from contextlib import suppress
from unittest import mock

import psutil
import psycopg2
import pytest

from elt.errors import UsageError
from lakehouse.appliance import dashboards, environment, setup, storage
from lakehouse.appliance.__main__ import dispatch
from lakehouse.appliance.dashboards import provision_options
from lakehouse.appliance.environment import DEMO_PASSWORD
from lakehouse.appliance.guard import PASSWORDS
from lakehouse.appliance.layout import Layout, database_url
from lakehouse.config.settings import load_settings
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres
from lakehouse.local.process import free_port
from lakehouse.pipeline.policy import STEPS
from tests.dags.rig import until
from tests.support import compose, services
from tests.support.compose import ODD_PASSWORD
from tests.support.metabase import FakeMetabase
from tests.support.webhook import Webhook

SOURCE = {"LAKEHOUSE_SOURCE_URL": "postgresql://reader:secret@dbtower.invalid/dbtower"}
LIVE = SOURCE | dict.fromkeys(PASSWORDS, ODD_PASSWORD)


def given_to(service, folder, settings, *, demo=False):
    model = compose.config(compose.write_env(folder / "filled.env", settings), demo=demo)
    return compose.environment(model, service) | {"APPLIANCE_STATE": str(folder / "state")}


def start(folder, settings, *, demo=False, workers=False):
    """The services that run before any server does."""
    given = given_to("check", folder, settings, demo=demo)
    for command in ["demo"] * demo + ["workers"] * workers + ["check"]:
        dispatch([command], given)
    return given


def test_the_demo_starts_with_no_settings_and_keeps_to_its_own_servers(tmp_path):
    given = start(tmp_path, {}, demo=True)
    settings = load_settings(environment.complete(given, Layout.from_environment(given)))
    assert str(settings.source) == str(settings.writeback) == "demo-source:5432/dbtower"
    assert (str(settings.catalog), settings.storage.endpoint) == (
        "postgres:5432/catalog",
        "http://minio:9000",
    )


def test_an_earlier_demo_does_not_let_a_start_without_the_profile_through(tmp_path):
    start(tmp_path, {}, demo=True)
    with pytest.raises(UsageError, match="LAKEHOUSE_SOURCE_URL is not set"):
        start(tmp_path, {})


def test_each_start_has_workers_only_with_their_profile(tmp_path):
    def airflow(workers):
        given = start(tmp_path, LIVE, workers=workers)
        return environment.complete(given, Layout.from_environment(given))

    assert airflow(False)["AIRFLOW__CORE__EXECUTOR"] == "LocalExecutor"
    celery = airflow(True)
    assert celery["AIRFLOW__CORE__EXECUTOR"] == "CeleryExecutor"
    assert re.fullmatch(r"redis://:\w{32,}@broker:6379/0", celery["AIRFLOW__CELERY__BROKER_URL"])
    redelivered_after = int(celery["AIRFLOW__CELERY_BROKER_TRANSPORT_OPTIONS__VISIBILITY_TIMEOUT"])
    assert all(step.time_limit.total_seconds() < redelivered_after for step in STEPS.values())
    assert airflow(False)["AIRFLOW__CORE__EXECUTOR"] == "LocalExecutor"
    with pytest.raises(UsageError, match="--profile workers"):
        dispatch(["worker"], start(tmp_path, LIVE))


@pytest.mark.slow
def test_a_running_service_starts_again_when_the_profile_changes_and_ends_when_told(tmp_path):
    def executor_of_child():
        for child in psutil.Process(service.pid).children():
            with suppress(psutil.Error):
                return child.environ().get("AIRFLOW__CORE__EXECUTOR")

    given = start(tmp_path, LIVE) | nothing_running()
    command = [sys.executable, "-m", "lakehouse.appliance", "follow", "lakehouse", "deadman", "--watch", "60"]
    with subprocess.Popen(command, env={**os.environ, **given}, cwd=tmp_path) as service:
        try:
            until(lambda: executor_of_child() == "LocalExecutor", "the first start")
            start(tmp_path, LIVE, workers=True)
            until(lambda: executor_of_child() == "CeleryExecutor", "the second start")
            (child,) = psutil.Process(service.pid).children()
        finally:
            service.terminate()
    assert service.returncode == 0 and not child.is_running()


@pytest.mark.parametrize("name", PASSWORDS)
@pytest.mark.parametrize("value", ["", DEMO_PASSWORD])
def test_without_the_profile_each_demo_password_is_refused(tmp_path, name, value):
    with pytest.raises(UsageError, match=f"Set {name} in .env"):
        start(tmp_path, LIVE | {name: value})


@pytest.mark.parametrize(
    "name",
    [f"LAKEHOUSE_{name}_URL" for name in ("SOURCE", "WRITEBACK", "CATALOG", "STORAGE", "BACKUP")],
)
def test_the_demo_refuses_a_setting_that_leads_to_something_real(tmp_path, name):
    with pytest.raises(UsageError, match=name):
        start(tmp_path, {name: "postgresql://real.invalid/real"}, demo=True)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"LAKEHOUSE_SOURCE_URL": f"postgresql://postgres:{DEMO_PASSWORD}@demo-source/dbtower"}, "made-up"),
        ({"LAKEHOUSE_SOURCE_URL": "postgresql://reader:secret@localhost/dbtower"}, "host.docker.internal"),
        ({"LAKEHOUSE_MINIO_PASSWORD": "short"}, "fewer than 8"),
        ({"LAKEHOUSE_METABASE_ADMIN_PASSWORD": "long but no number"}, "has no digit"),
        ({"LAKEHOUSE_BACKUP_URL": "/var/lib/lakehouse/copy"}, "LAKEHOUSE_BACKUP_DIR"),
        ({"LAKEHOUSE_STORAGE_URL": "/srv/archive"}, "cannot be a directory"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_start(tmp_path, settings, complaint):
    with pytest.raises(UsageError, match=complaint):
        start(tmp_path, LIVE | settings)


def test_a_setting_that_the_offload_does_not_need_is_named_and_stops_no_service(tmp_path):
    done = appliance(
        given_to("check", tmp_path, LIVE | {"LAKEHOUSE_START_DELAY_MINUTES": "soon"}), tmp_path, "check"
    )
    assert done.returncode == 0 and "warning: LAKEHOUSE_START_DELAY_MINUTES=soon" in done.stderr


def test_the_empty_values_that_compose_passes_do_not_reach_boto3(minio, tmp_path):
    start(tmp_path, LIVE)
    model = compose.config(compose.write_env(tmp_path / "filled.env", LIVE))
    given = compose.whole_environment(model, "deadman") | {"APPLIANCE_STATE": str(tmp_path / "state")}
    assert given["AWS_PROFILE"] == ""
    storage = minio.env | {"LAKEHOUSE_STORAGE_URL": f"s3://{minio.create_bucket()}"}
    done = appliance(
        given | storage | {"AWS_EC2_METADATA_DISABLED": "true"}, tmp_path, "healthy", "heartbeat"
    )
    assert "No daily run has ever succeeded" in done.stderr


def test_a_refusal_is_one_line_and_status_64(tmp_path):
    done = appliance(given_to("check", tmp_path, SOURCE), tmp_path, "check")
    assert (done.returncode, done.stderr.count("\n")) == (64, 1)
    assert "The demo's password is public" in done.stderr


def test_keys_are_private_and_outlast_a_restart(tmp_path):
    start(tmp_path, LIVE)
    keys = tmp_path / "state" / environment.KEYS
    first = json.loads(keys.read_text())
    start(tmp_path, LIVE)
    assert json.loads(keys.read_text()) == first
    assert len(set(first.values())) == len(first)
    assert stat.S_IMODE(keys.stat().st_mode) == 0o600


def test_aws_keys_from_the_shell_do_not_displace_the_bundled_minio(tmp_path):
    given = environment.without_stray_keys(
        start(tmp_path, LIVE) | {"AWS_SECRET_ACCESS_KEY": "for-other-work"}
    )
    storage = load_settings(environment.complete(given, Layout.from_environment(given))).storage
    assert storage.secret_key == ODD_PASSWORD


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ([], ["--create-role", "--create-key"]),
        (["CATALOG_URL"], ["--create-key"]),
        (["CATALOG_URL", "METABASE_CATALOG_ADMIN_URL", "STORAGE_URL"], ["--create-role"]),
        (["STORAGE_URL", "METABASE_S3_ADMIN_ACCESS_KEY"], ["--create-role", "--create-key"]),
    ],
)
def test_metabases_logins_are_made_only_where_there_is_the_right_to(names, options):
    assert provision_options({f"LAKEHOUSE_{name}": "set" for name in names}) == options


def nothing_running():
    return {
        "APPLIANCE_POSTGRES": f"127.0.0.1:{free_port()}",
        "APPLIANCE_MINIO": f"http://127.0.0.1:{free_port()}",
    }


def test_metabase_has_its_administrator_before_anything_is_published(tmp_path, monkeypatch):
    start(tmp_path, LIVE)
    given = given_to("provision", tmp_path, LIVE) | nothing_running()
    # Ends the wait for the first publish.
    monkeypatch.setattr(dashboards, "time", mock.Mock(**{"sleep.side_effect": TimeoutError}))
    with FakeMetabase(starting_for=2) as metabase, pytest.raises(TimeoutError):
        dispatch(["provision"], given | {"APPLIANCE_METABASE": metabase.url})
    assert metabase.admin == ("admin@example.com", ODD_PASSWORD)


@pytest.mark.slow
def test_the_deadman_raises_the_alarm_when_no_server_starts_and_init_never_runs(tmp_path):
    impatient = (
        "from lakehouse.appliance import __main__, storage; storage.PATIENCE_SECONDS = 0; __main__.main()"
    )
    start(tmp_path, LIVE)
    with Webhook() as hook:
        given = given_to("deadman", tmp_path, LIVE | {"LAKEHOUSE_WEBHOOK_URL": hook.url}) | nothing_running()
        command = [sys.executable, "-c", impatient, "deadman"]
        with subprocess.Popen(command, env={**os.environ, **given}, cwd=tmp_path) as deadman:
            deadline = time.monotonic() + 120
            while not hook.messages and deadman.poll() is None and time.monotonic() < deadline:
                time.sleep(0.05)
            still_watching = deadman.poll() is None
            deadman.kill()
    assert still_watching and "cannot be read" in str(hook.messages)


def test_the_deadman_waits_for_a_bucket_that_init_is_about_to_create(minio, tmp_path, monkeypatch):
    bucket = f"later-{free_port()}"
    settings = load_settings(
        minio.env | {"LAKEHOUSE_HOME": str(tmp_path), "LAKEHOUSE_STORAGE_URL": f"s3://{bucket}"}
    )
    clock = mock.Mock(
        monotonic=time.monotonic, **{"sleep.side_effect": lambda _: minio.create_bucket(bucket)}
    )
    monkeypatch.setattr(storage, "time", clock)

    storage.wait_for_storage(settings)

    assert clock.sleep.call_count == 1


def appliance(given, folder, *args):
    command = [sys.executable, "-m", "lakehouse.appliance", *args]
    return subprocess.run(command, env={**os.environ, **given}, cwd=folder, capture_output=True, text=True)


@pytest.mark.slow
class TestWithServers:
    @pytest.fixture(scope="class")
    @classmethod
    def addresses(cls):
        with services.required():
            postgres, minio = Postgres(), Minio()
        postgres.password = minio.secret_key = ODD_PASSWORD
        address = f"127.0.0.1:{postgres.port}"
        postgres.url = lambda database="postgres": database_url(address, database, "postgres", ODD_PASSWORD)
        with postgres, minio:
            yield {"APPLIANCE_POSTGRES": address, "APPLIANCE_MINIO": minio.endpoint}

    @pytest.fixture
    def given(self, tmp_path, addresses):
        given = start(tmp_path, LIVE) | addresses
        setup.prepare_stores(given, Layout.from_environment(given))
        return given

    def test_each_role_opens_its_own_database_and_no_other(self, given):
        address = given["APPLIANCE_POSTGRES"]
        psycopg2.connect(database_url(address, "metabase", "metabase", ODD_PASSWORD)).close()
        for other in ("airflow", "catalog"):
            with pytest.raises(psycopg2.OperationalError, match="permission denied"):
                psycopg2.connect(database_url(address, other, "metabase", ODD_PASSWORD))

    def test_a_second_start_with_new_keys_reaches_the_same_stores(self, given, tmp_path):
        layout = Layout.from_environment(given)
        layout.path(environment.KEYS).unlink()
        dispatch(["check"], given)
        setup.prepare_stores(given, layout)
        scheduler = given_to("scheduler", tmp_path, LIVE) | layout.to_environment()
        done = appliance(scheduler, tmp_path, "lakehouse", "sql", "select 1")
        assert "Nothing has been published yet" in done.stderr

    def test_demo_and_real_rows_never_share_a_storage(self, given):
        layout = Layout.from_environment(given)
        settings = load_settings(environment.complete(given, layout))
        demo = {name: value for name, value in given.items() if name not in SOURCE}
        settings.store.write("raw/database_instance/part-000.parquet", b"real", None)
        with pytest.raises(UsageError, match="holds a real archive"):
            setup.prepare_stores(demo, layout)

        settings.store.write("control/demo.json", b'{"format_version": 1}', None)
        try:
            with pytest.raises(UsageError, match="holds the demo's made-up rows"):
                setup.prepare_stores(given, layout)
        finally:
            settings.store.client.delete_object(Bucket=environment.BUCKET, Key="control/demo.json")
