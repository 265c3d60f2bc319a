"""The demo's own folder, with its own archive and lake, so that made-up rows never meet real ones."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import pyarrow as pa
import pyarrow.parquet as pq

from elt.errors import UsageError
from elt.specs import INSTANCES
from lakehouse.demo.fleet import FLEET, targets_toml

LAUNCHER = "lakehouse"
REPORT = "report.html"
_TARGETS = "targets.toml"
_SIGNATURE = "# Written by `lakehouse demo`: the lakehouse command, on the demo's data whatever else is set."
_SCRIPT = f"""#!/bin/sh
{_SIGNATURE}
cd "$(dirname "$0")" || exit 1
unset $(env | sed -n '/^LAKEHOUSE_TIME_ZONE=/d; s/^\\(LAKEHOUSE_[A-Z0-9_]*\\)=.*/\\1/p')
LAKEHOUSE_HOME=. LAKEHOUSE_TARGETS={_TARGETS} exec {{python}} -m lakehouse "$@"
"""


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the folder, having checked that there is nothing in it but an earlier demo."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise UsageError(f"Another demo is running in {folder}. Wait for it to end.") from None
    try:
        if folder.exists() and not (folder.is_dir() and _is_disposable(folder)):
            raise UsageError(
                f"{folder} holds more than an earlier demo, and has been left alone. "
                "Move it, or set LAKEHOUSE_HOME to another directory."
            )
        yield
    finally:
        lock.release()


def prepare(folder: Path, source_url: str) -> dict[str, str]:
    """Empty a claimed folder, and return the demo's settings: none of the user's are among them."""
    folder.mkdir(exist_ok=True)
    launcher = folder / LAUNCHER
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path != launcher:
            path.unlink()
    launcher.write_text(_SCRIPT.format(python=shlex.quote(sys.executable)), "utf-8")
    launcher.chmod(0o755)
    (folder / _TARGETS).write_text(targets_toml(), "utf-8")
    return {
        "LAKEHOUSE_SOURCE_URL": source_url,
        "LAKEHOUSE_HOME": str(folder),
        "LAKEHOUSE_TARGETS": str(folder / _TARGETS),
    }


def _is_disposable(folder: Path) -> bool:
    launcher = folder / LAUNCHER
    if not (launcher.is_file() and _SIGNATURE.encode() in launcher.read_bytes()):
        return not any(folder.iterdir())
    # Someone may have archived a real DBTower here since, and that would be the only copy.
    made_up = {instance.name for instance in FLEET}
    try:
        return all(
            set(pq.ParquetFile(registry).read(["name"])["name"].to_pylist()) <= made_up
            for registry in folder.glob(f"**/raw/{INSTANCES.name}/**/*.parquet")
        )
    except pa.ArrowException:
        return False
