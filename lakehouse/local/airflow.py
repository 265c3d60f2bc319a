"""Airflow's processes, listening on loopback alone."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from elt.errors import LakehouseError
from lakehouse.appliance import environment, workers
from lakehouse.appliance.airflow_api import Airflow
from lakehouse.appliance.keys import read_keys
from lakehouse.appliance.layout import Layout
from lakehouse.local.process import HOST, last_words

LOG_PORT = "AIRFLOW__LOGGING__WORKER_LOG_SERVER_PORT"
_START_SECONDS = 600
_STOP_SECONDS = 10
_APPLIANCE = ("lakehouse.appliance",)
_LOG_SERVER = ("uvicorn", "--factory", "airflow.utils.serve_logs.log_server:get_app")


def worker_address(number: int) -> str:
    """Airflow asks every worker for its logs on the same port, so each has a loopback address."""
    return f"127.0.0.{number + 1}"


class AirflowServers:
    """Use it as a context manager. Whatever a process has started ends with it."""

    def __init__(self, url: str, env: Mapping[str, str], folder: Path, worker_count: int = 0) -> None:
        self.api = Airflow(url)
        self._env, self._folder = env, folder
        self._numbers = range(1, worker_count + 1)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        try:
            self._start_airflow("api-server", "--host", HOST, "--port", str(urlsplit(self.api.url).port))
            self._start_airflow("dag-processor")
            if self._numbers:
                self._start("broker", [*_APPLIANCE, "broker", HOST], self._env)
            for number in self._numbers:
                self.start_worker(number)
            self._wait(lambda: self.api.is_healthy("metadatabase", "dag_processor"))
            # The log server would listen on every address. The API server reads the files instead.
            self._start_airflow("scheduler", "--skip-serve-logs")
            self._wait(lambda: self.api.is_healthy("scheduler") and all(map(self.is_ready, self._numbers)))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for name in reversed(list(self.processes)):
            with suppress(subprocess.TimeoutExpired):
                self.processes[name].terminate()
                self.processes[name].wait(_STOP_SECONDS)
            self.kill(name)

    def start_worker(self, number: int) -> None:
        """As on a machine of its own: with its own home, and an address at which it serves its logs."""
        name, address = f"worker-{number}", worker_address(number)
        env = {
            **self._env,
            workers.ADDRESS: address,
            "LAKEHOUSE_HOME": str(self._folder / name / "home"),
            "AIRFLOW_HOME": str(self._folder / name / "airflow-home"),
        }
        # Airflow's own command would serve the logs on every address.
        self._start(name, [*_APPLIANCE, "worker", "--skip-serve-logs"], env)
        if f"{name}-logs" not in self.processes:
            (self._folder / name / "airflow-home" / "logs").mkdir(parents=True, exist_ok=True)
            command = [*_LOG_SERVER, "--host", address, "--port", env[LOG_PORT]]
            self._start(f"{name}-logs", command, environment.complete(env, Layout.from_environment(env)))

    def is_ready(self, number: int) -> bool:
        """Whether that worker takes tasks."""
        layout = Layout.from_environment(self._env)
        try:
            workers.check_worker(layout, read_keys(layout.path(environment.KEYS)), worker_address(number), 1)
        except LakehouseError:
            return False
        return True

    def family(self, name: str) -> list[int]:
        """The ids of that process and all it has started. A task leaves its group, but not its session."""
        import psutil

        found = []
        for pid in psutil.pids():
            with suppress(OSError):
                found += [pid] * (os.getsid(pid) == self.processes[name].pid)
        return found

    def kill(self, name: str) -> None:
        for pid in self.family(name):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.processes.pop(name).wait()

    def check(self) -> None:
        """Raise if one of the processes has ended."""
        for name, process in self.processes.items():
            if process.poll() is not None:
                log = self._log(name).read_text("utf-8", "replace")
                raise LakehouseError(f"Airflow's {name} stopped: {last_words(log)}")

    def _log(self, name: str) -> Path:
        return self._folder / f"{name}.log"

    def _start_airflow(self, name: str, *options: str) -> None:
        self._start(name, [*_APPLIANCE, "airflow", name, *options], self._env)

    def _start(self, name: str, module: Sequence[str], env: Mapping[str, str]) -> None:
        with self._log(name).open("ab") as output:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", *module],
                env=env,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def _wait(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise LakehouseError(
                    f"Airflow did not start in {_START_SECONDS} s. Is the machine short of CPU?"
                )
            time.sleep(0.5)
