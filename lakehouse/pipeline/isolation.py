"""Runs one of `lakehouse.pipeline.steps` in a process of its own, for a scheduler.

DuckDB, libpq and dbt do not all heed an exception raised by a timer, but a process can always be ended.
Its log is redacted before the scheduler sees it, and its death by the kernel is an error like any other.
"""

import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
from typing import Any

from elt.errors import LakehouseError, TransientError
from lakehouse.failures import classify

log = logging.getLogger(__name__)


def run_step(name: str, **arguments: Any) -> Any:
    """Arguments and result are JSON. An error comes back as TransientError or LakehouseError."""
    with (
        tempfile.TemporaryFile() as reply,
        subprocess.Popen(
            [sys.executable, "-X", "utf8", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=reply,
            stderr=subprocess.PIPE,
        ) as child,
    ):
        assert child.stdin and child.stderr
        try:
            child.stdin.write(json.dumps([name, arguments]).encode() + b"\n")
            child.stdin.flush()
            for line in child.stderr:
                log.info("%s", line.decode(errors="replace").rstrip())
            child.wait()
        finally:
            # Every stage is safe to kill at any point.
            child.kill()
        reply.seek(0)
        return _result(name, child.returncode, reply.read())


def _result(name: str, status: int, reply: bytes) -> Any:
    if status < 0:
        hint = " If memory ran out, lower LAKEHOUSE_MEMORY_MB." if -status == signal.SIGKILL else ""
        raise TransientError(f"The {name} step was ended by {signal.Signals(-status).name}.{hint}")
    if status:
        raise LakehouseError(f"The {name} step stopped with status {status}. See its log in Airflow.")
    answer = json.loads(reply)
    if "error" in answer:
        raise (TransientError if answer["transient"] else LakehouseError)(answer["error"])
    return answer["result"]


def _answer(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    import traceback

    from lakehouse.config.settings import load_settings
    from lakehouse.pipeline import steps
    from lakehouse.redaction import redact
    from lakehouse.terminal import start_logging, tell

    start_logging(debug=False)
    try:
        return {"result": getattr(steps, name)(load_settings(), **arguments)}
    except Exception as error:
        failure = classify(error)
        if failure is not error:
            tell(traceback.format_exc())
        return {"error": redact(str(failure)), "transient": isinstance(failure, TransientError)}


def _end_with_parent() -> None:
    """The pipe closes when the scheduler's worker dies, and an orphan would hold locks against the retry."""
    os.read(0, 1)
    os._exit(1)


def _serve() -> None:
    name, arguments = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with os.fdopen(os.dup(1), "w") as reply:
        # Whatever a library prints joins the log.
        os.dup2(2, 1)
        json.dump(_answer(name, arguments), reply)
    if any(thread.name == "lake" for thread in threading.enumerate()):
        # It is stuck on a frozen catalog, and would hang the interpreter's shutdown.
        os._exit(0)


if __name__ == "__main__":
    _serve()
