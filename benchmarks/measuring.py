"""Times whole processes, and holds the figures against their targets."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median

from lakehouse.config.settings import Settings, load_settings

REPEATS = 3
_CHECKOUT = Path(__file__).resolve().parents[1]
_MEMORY_CAP = 12 << 30
# A child's peak memory starts at its parent's size, so a small process stands between.
_LAUNCHER = f"""
import json, resource, subprocess, sys, time
resource.setrlimit(resource.RLIMIT_DATA, ({_MEMORY_CAP}, {_MEMORY_CAP}))
started = time.monotonic()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([status, time.monotonic() - started, used.ru_maxrss, used.ru_utime + used.ru_stime]))
"""
_OFFLINE = {"DO_NOT_TRACK": "1", "RUNTIME__DLTHUB_TELEMETRY": "false", "AWS_EC2_METADATA_DISABLED": "true"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    cpu_seconds: float = 0


@dataclass(frozen=True)
class Home:
    """One installation. Its commands see none of the user's settings."""

    folder: Path
    env: Mapping[str, str]

    @property
    def settings(self) -> Settings:
        return load_settings({**self.env, "LAKEHOUSE_HOME": str(self.folder / ".lakehouse")})

    def lakehouse(self, *args: object, statuses: Iterable[int] = (0,)) -> Cost:
        return self.python("-m", "lakehouse", *args, statuses=statuses)

    def python(self, *args: object, statuses: Iterable[int] = (0,)) -> Cost:
        self.folder.mkdir(parents=True, exist_ok=True)
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "PYTHONPATH": str(_CHECKOUT)}
        command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, args)]
        done = subprocess.run(
            command, env={**env, **_OFFLINE, **self.env}, cwd=self.folder, capture_output=True, check=True
        )
        status, seconds, peak, cpu_seconds = json.loads(done.stdout)
        if status not in statuses:
            raise SystemExit(f"{' '.join(command[5:])} exited {status}:\n{done.stderr.decode()}")
        return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3), cpu_seconds)


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    beside: str
    other: float
    unit: str = "s"
    # The most that value / other may be.
    limit: float | None = None

    @property
    def missed(self) -> bool:
        return self.limit is not None and self.value / self.other > self.limit

    def __str__(self) -> str:
        target = "" if self.limit is None else f"{self.limit:g}{', missed' * self.missed}"
        amounts = [f"{n:,.{0 if n >= 100 else 2}f} {self.unit}" for n in (self.value, self.other)]
        cells = (self.what, amounts[0], self.beside, amounts[1], f"{self.value / self.other:.2f}", target)
        return f"| {' | '.join(cells)} |"


def typical(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(median, zip(*map(astuple, costs), strict=True)))


def seconds_of(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.monotonic()
        work()
        return time.monotonic() - started

    return median(once() for _ in range(REPEATS))


def megabytes_in(paths: Iterable[Path]) -> float:
    return sum(path.stat().st_size for path in paths) / 1e6


@contextmanager
def watch_spill(home: Home) -> Iterator[list[float]]:
    """The megabytes in DuckDB's temporary files, ten times a second."""
    folder, seen, done = Path(f"{home.settings.dbt.warehouse}.tmp"), [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(FileNotFoundError):
                seen.append(megabytes_in(folder.iterdir()))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield seen
    finally:
        done.set()
        watcher.join()
