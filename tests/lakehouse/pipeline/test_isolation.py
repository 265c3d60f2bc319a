"""Steps as a scheduler's task runs them, on an embedded lake."""

import logging
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from elt.errors import LakehouseError, TransientError
from lakehouse.local.process import free_port
from lakehouse.pipeline.isolation import run_step
from lakehouse.pipeline.runs import new_run
from publish.lock import locked
from tests.dags.rig import until
from tests.support.small_lake import write_lake

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lake_is_locked():
    """So that the maintenance step waits."""
    with locked(write_lake({}, "create table t (x int)").lake):
        yield


def steps(parent=None):
    return [
        child
        for child in psutil.Process(parent).children()
        if "lakehouse.pipeline.isolation" in child.cmdline()
    ]


def test_write_back_that_is_off_has_no_result():
    assert run_step("stage", stage="writeback", run=new_run("run").to_json()) is None


def test_a_terminal_error_stays_terminal_and_its_log_is_passed_on(caplog):
    caplog.set_level(logging.INFO)
    with pytest.raises(LakehouseError, match="No daily run has ever succeeded") as raised:
        run_step("deadman")
    assert not isinstance(raised.value, TransientError)
    assert [each.levelname for each in caplog.records if "The deadman alarm" in each.message] == ["WARNING"]


def test_a_transient_error_stays_transient(monkeypatch):
    monkeypatch.setenv("LAKEHOUSE_CATALOG_URL", f"postgresql://me:secret@127.0.0.1:{free_port()}/catalog")
    with pytest.raises(TransientError, match="catalog"):
        run_step("maintenance")


def test_an_unexpected_error_is_redacted_in_its_message_and_its_traceback(monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("LAKEHOUSE_MINIO_PASSWORD", "kept_from_the_log")
    with pytest.raises(LakehouseError, match=r"TypeError.*\*\*\*") as raised:
        run_step("deadman", kept_from_the_log=1)
    assert "Traceback" in caplog.text
    assert "kept_from_the_log" not in caplog.text + str(raised.value)


def test_a_step_that_the_kernel_kills_is_worth_retrying(lake_is_locked):
    threading.Thread(target=lambda: until(steps, "the step")[0].kill()).start()
    with pytest.raises(TransientError, match="SIGKILL"):
        run_step("maintenance")


def test_a_step_ends_when_its_task_is_interrupted(lake_is_locked):
    # A test run that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    seen = []

    def interrupt():
        seen.extend(until(steps, "the step"))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        run_step("maintenance")
    assert until(lambda: gone(seen[0]), "the step to end")


def test_a_step_ends_when_its_task_is_killed(lake_is_locked):
    code = (
        "import logging, lakehouse.pipeline.isolation as i;"
        " logging.basicConfig(level=20); i.run_step('maintenance')"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as task:
        assert "Waiting for another run" in task.stderr.readline()
        (step,) = steps(task.pid)
        task.kill()
    assert until(lambda: gone(step), "the step to end")


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
