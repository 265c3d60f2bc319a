"""The daily DAG on a real broker and two Celery workers, each with a home and a log folder of its own.

One stack serves them all, and one scheduled run, in which a worker is killed.
"""

import json
import shutil
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from lakehouse.appliance import environment
from lakehouse.appliance.keys import read_keys
from lakehouse.config.settings import load_settings
from lakehouse.demo.schema import create_schema, transaction
from lakehouse.local import stack
from lakehouse.local.airflow import worker_address
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline import steps
from lakehouse.pipeline.runs import new_run
from lakehouse.pipeline.stages import facts
from tests.dags.rig import DAILY, Rig, Source, keep_to_one_day, until
from tests.support import services
from tests.support.site import tiny_project
from tests.support.small_lake import read_lake
from tests.support.source import ago
from tests.support.webhook import Webhook

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("airflow-workers")]

WORKERS = {worker_address(number): number for number in (1, 2)}
DAYS = 3


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    keep_to_one_day()
    folder = tmp_path_factory.mktemp("workers")
    dags = shutil.copytree(stack.DAGS, folder / "dags")
    shutil.copy(Path(__file__).with_name("twice.py"), dags)
    with services.required(), ExitStack() as started:
        source, hook = Source(started.enter_context(Postgres())), started.enter_context(Webhook())
        create_schema(url := source.server.create_database("dbtower"))
        source.register()
        for count in range(1, DAYS + 1):
            source.collect(ago(count))
        settings = {
            "LAKEHOUSE_SOURCE_URL": url,
            "LAKEHOUSE_WEBHOOK_URL": hook.url,
            "LAKEHOUSE_START_DELAY_MINUTES": "0",
            "LAKEHOUSE_DBT_PROJECT": str(tiny_project(folder / "dbt_project")),
            # A day has 2,880.
            "LAKEHOUSE_PIECE_ROWS": "3000",
            "APPLIANCE_DAGS": str(dags),
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "True",
            "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT_DETECTION_INTERVAL": "1",
        }
        yield Rig(started.enter_context(stack.running(settings, workers=2)), source, hook)


@pytest.fixture(scope="module")
def taken_twice(rig):
    """Before the daily run, the two oldest days are archived, and both workers build the first."""
    settings, early = rig.settings, new_run("run", ago(DAYS), ago(DAYS - 1)).to_json()
    for stage in ("offload", "gate"):
        steps.stage(settings, stage, early)
    rig.unpause("twice")
    run = rig.trigger("twice", piece=steps.plan_pieces(settings)[0])
    assert rig.ended(run) == "success"
    return run


@dataclass(frozen=True)
class Daily:
    run: dict
    killed_on: str
    killed_piece: int


@pytest.fixture(scope="module")
def daily(rig, taken_twice):
    rig.unpause(DAILY)
    (run,) = until(lambda: rig.runs(DAILY, "scheduled"), "the scheduled run")
    address = worker_mid_piece(rig, run)
    rig.stack.airflow.kill(f"worker-{WORKERS[address]}")
    # In place of the five minutes for which the scheduler waits for a sign of life.
    with transaction(rig.stack.postgres.url("airflow")) as cursor:
        cursor.execute(
            "update task_instance set last_heartbeat_at = now() - interval '301 seconds'"
            " where state = 'running' and task_id = 'transform' and hostname = %s returning map_index",
            (address,),
        )
        ((index,),) = cursor.fetchall()
    rig.skip_retry_delay(run, "transform", 1)
    rig.stack.airflow.start_worker(WORKERS[address])
    assert rig.ended(run) == "success", rig.hook.messages
    return Daily(run, address, index)


def worker_mid_piece(rig, run):
    """The address of the first worker that is seen with a warehouse open."""
    asked = time.monotonic()
    while True:
        for address, number in WORKERS.items():
            for pid in rig.stack.airflow.family(f"worker-{number}"):
                with suppress(psutil.Error):
                    if any(file.path.endswith(".duckdb") for file in psutil.Process(pid).open_files()):
                        return address
        time.sleep(0.05)
        if time.monotonic() > asked + 5:
            asked, states = time.monotonic(), rig.states(run)
            assert states["publish"] is None and "up_for_retry" not in states.values(), states


def test_the_lake_has_the_rows_that_one_process_gives(rig, daily, tmp_path):
    names = ("LAKEHOUSE_SOURCE_URL", "LAKEHOUSE_DBT_PROJECT")
    alone = load_settings({name: rig.stack.given[name] for name in names} | {"LAKEHOUSE_HOME": str(tmp_path)})
    for stage in ("offload", "gate", "transform", "publish"):
        steps.stage(alone, stage, new_run("run").to_json())

    assert rig.lake("select count(*) from fct_samples group by dt") == [(1440,)] * DAYS
    for table in ("fct_samples", "fct_row_audit_daily", "mart_total"):
        assert rig.lake(f"from {table} order by all") == read_lake(alone, f"from {table} order by all")
    assert rig.days_logged(daily.run) == {ago(count): "published" for count in range(1, DAYS + 1)}
    assert rig.hook.messages == []


def test_two_workers_took_one_piece_at_once_and_the_daily_run_left_it_out(rig, taken_twice, daily):
    copies = rig.instances(taken_twice, "build")
    assert {each["hostname"] for each in copies} == set(WORKERS)
    for each in copies:
        path = f"{rig.path(taken_twice)}/taskInstances/build/xcomEntries/return_value"
        report = rig.api.get(f"{path}?map_index={each['map_index']}")["value"]
        assert report["days"] == [str(ago(DAYS))]
    names = {each["rendered_map_index"] for each in rig.instances(daily.run, "transform")}
    assert len(names) == DAYS - 1 and taken_twice["conf"]["piece"]["name"] not in names


def test_only_the_killed_workers_piece_was_tried_again(rig, daily):
    pieces = rig.instances(daily.run, "transform")
    assert {each["map_index"]: each["try_number"] for each in pieces if each["try_number"] > 1} == {
        daily.killed_piece: 2
    }
    assert {(each["state"], each["queue"]) for each in pieces} == {("success", "pieces")}


def test_one_home_built_the_marts_from_the_stored_facts(rig, daily):
    publisher = WORKERS[rig.tasks(daily.run)["publish"]["hostname"]]
    with_warehouse = [path.parts[-3] for path in rig.stack.folder.glob("worker-*/home/warehouse.duckdb")]
    assert with_warehouse == [f"worker-{publisher}"]


def test_airflows_pages_show_the_logs_of_both_workers(rig, daily):
    assert not list(rig.stack.layout.path("airflow-home").glob("logs/dag_id=*"))
    offloads = {task["hostname"]: name for name, task in rig.tasks(daily.run).items() if "offload." in name}
    assert set(offloads) == set(WORKERS)
    for name in offloads.values():
        assert "info offload: " in rig.log(daily.run, name)
    path = f"{rig.path(daily.run)}/taskInstances/transform/logs/1?map_index={daily.killed_piece}"
    killed = json.dumps(rig.api.get(path)["content"])
    assert f"http://{daily.killed_on}:" in killed and "DAG bundles loaded" in killed


def test_the_deadman_alerts_once_whichever_worker_checks(rig, daily):
    store, key = rig.settings.store, "control/heartbeat.json"
    beat, tag = store.read(key)
    store.write(key, b"damaged", tag)
    rig.unpause("deadman")
    runs = []
    while len({rig.ended(run) and rig.tasks(run)["check"]["hostname"] for run in runs}) < 2:
        assert len(runs) < 10
        runs.append(rig.trigger("deadman"))
    store.write(key, beat, store.read(key)[1])
    assert rig.ended(rig.trigger("deadman")) == "success"

    alarm, over = rig.hook.messages
    assert "The deadman alarm" in alarm and "is over" in over


def test_every_server_listens_on_loopback_and_the_broker_wants_its_password(rig, daily):
    import redis

    servers = rig.stack.airflow
    sockets = []
    for pid in (pid for name in servers.processes for pid in servers.family(name)):
        with suppress(psutil.NoSuchProcess):
            sockets += psutil.Process(pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1", *WORKERS}
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(f"redis://{rig.stack.layout.broker}").ping()
    password = read_keys(rig.stack.layout.path(environment.KEYS)).broker
    for path in rig.stack.folder.rglob("*.log"):
        assert password not in path.read_text("utf-8", "replace"), path


def test_a_run_leaves_a_large_build_to_the_run_that_is_at_it(rig, daily):
    """Last, since it runs a part of the daily run again."""
    other = rig.trigger(DAILY, day=str(ago(1)), to_day=str(ago(2)))
    rig.ended(other)
    with transaction(rig.stack.postgres.url("airflow")) as cursor:
        cursor.execute(
            "update task_instance set state = 'up_for_retry' where run_id = %s and task_id = 'transform'",
            (other["dag_run_id"],),
        )
    facts.remove_all(rig.settings)
    told = len(rig.hook.messages)
    rig.clear(daily.run, "plan_pieces")

    assert rig.ended(daily.run) == "success"
    states = rig.states(daily.run)
    assert {states[name] for name in ("plan_pieces", "transform", "publish", "heartbeat")} == {"skipped"}
    assert "Another run is building pieces" in rig.log(daily.run, "plan_pieces")
    assert len(rig.hook.messages) == told
