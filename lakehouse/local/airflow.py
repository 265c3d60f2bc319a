"""Airflow's three processes, listening on loopback alone."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from elt.errors import LakehouseError
from lakehouse.appliance.airflow_api import Airflow
from lakehouse.local.process import HOST, last_words

_START_SECONDS = 600
_STOP_SECONDS = 10


class AirflowServers:
    """Use it as a context manager. Each process leads a group, so that its workers end with it."""

    def __init__(self, url: str, env: Mapping[str, str], folder: Path) -> None:
        self.api = Airflow(url)
        self._env, self._folder = env, folder
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        try:
            self._start("api-server", "--host", HOST, "--port", str(urlsplit(self.api.url).port))
            self._start("dag-processor")
            self._wait(lambda: self.api.is_healthy("metadatabase", "dag_processor"))
            # The log server would listen on every address. The API server reads the files instead.
            self._start("scheduler", "--skip-serve-logs")
            self._wait(lambda: self.api.is_healthy("scheduler"))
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

    def kill(self, name: str) -> None:
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def check(self) -> None:
        """Raise if one of the processes has ended."""
        for name, process in self.processes.items():
            if process.poll() is not None:
                log = self._log(name).read_text("utf-8", "replace")
                raise LakehouseError(f"Airflow's {name} stopped: {last_words(log)}")

    def _log(self, name: str) -> Path:
        return self._folder / f"{name}.log"

    def _start(self, name: str, *options: str) -> None:
        with self._log(name).open("ab") as output:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", "lakehouse.appliance", "airflow", name, *options],
                env=self._env,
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
