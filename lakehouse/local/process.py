"""What the throw-away servers share: finding programs, picking ports, waiting and stopping."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from elt.errors import LakehouseError

HOST = "127.0.0.1"
# The conda prefix that `make demo` and `make test` fill. It exists only in a checkout.
TOOLS_BIN = Path(__file__).resolve().parents[2] / ".tools" / "bin"
_PATIENCE_SECONDS = 60


class MissingProgramError(LakehouseError):
    """A server's program is not installed."""


def search_path() -> list[Path]:
    return [TOOLS_BIN, *(Path(folder) for folder in os.get_exec_path() if folder)]


def is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()


def find_program(name: str) -> Path:
    for folder in search_path():
        if is_program(folder / name):
            return (folder / name).absolute()
    raise MissingProgramError(f"{name} is not installed. Run `make tools`, or put it on PATH.")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return int(probe.getsockname()[1])


def wait_until_ready(
    name: str, server: subprocess.Popen[bytes], ready: Callable[[], bool], log: Path
) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        if ready():
            return
        time.sleep(0.05)
    stop(server)
    raise LakehouseError(f"{name} did not start: {last_words(log.read_text('utf-8', 'replace'))}")


def last_words(output: str) -> str:
    return " ".join(line.strip() for line in output.strip().splitlines()[-3:]) or "it gave no reason"


def stop(server: subprocess.Popen[bytes], how: signal.Signals = signal.SIGTERM) -> None:
    server.send_signal(how)
    try:
        server.wait(_PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        server.kill()
        server.wait()
