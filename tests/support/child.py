"""A command in a process of its own, which can be killed or held at any point where it writes."""

import importlib
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from tests.support import shortcuts
from tests.support.small_lake import Outcome

_PATIENCE_SECONDS = 180
_context = multiprocessing.get_context("forkserver")
# Forked from a process that has these loaded, a child starts in milliseconds.
_context.set_forkserver_preload(["lakehouse.cli", "tests.support.child", "tests.support.warm_up"])

# There is a boundary before and after each call of these.
_WRITES = {
    "elt.source.reader:TableReader.spool": "read",
    "elt.storage.directory:_write_synced": "draft",
    "elt.storage.directory:DirectoryStore.write": "store",
    "elt.storage.s3:S3Store.write": "store",
    "elt.transform.build:run_dbt": "dbt",
    "publish.publish:_Publish._copy": "table",
    "publish.publish:_Publish._note_days": "days",
    "publish.lock:Writer.write": "commit",
}


@dataclass(frozen=True)
class Boundary:
    """The `number`th of the boundaries whose name starts with `name`, as in "after store raw/"."""

    name: str | tuple[str, ...]
    number: int = 1


class Child:
    def __init__(self, env, *args, kill_at=None, hold_at=None, file_limit=None):
        self._output = tempfile.TemporaryDirectory()
        # Not events: setting one waits for those who wait on it, and the child may have ended meanwhile.
        self._held, self._go = _context.Semaphore(0), _context.Semaphore(0)
        plan = (kill_at or hold_at, (self._held, self._go) if hold_at else None, file_limit)
        arguments = ({**os.environ, **env}, list(map(str, args)), Path(self._output.name), *plan)
        self._process = _context.Process(target=_main, args=arguments, daemon=True)
        self._process.start()

    def is_busy(self):
        """It has not reached the place where it is to be held."""
        assert self._process.is_alive(), self.outcome()
        return not self._held.acquire(timeout=0.02)

    def until_held(self):
        while self.is_busy():
            pass
        return self

    def is_running(self):
        return self._process.is_alive()

    def log(self):
        """What it has written to its standard error so far."""
        path = Path(self._output.name, "err")
        return path.read_text() if path.exists() else ""

    def let_go(self):
        self._go.release()

    def kill(self):
        self._process.kill()
        return self.outcome()

    def outcome(self):
        self.let_go()
        self._process.join(_PATIENCE_SECONDS)
        hung = self._process.is_alive()
        self._process.kill()
        with self._output as folder:
            out, err = (Path(folder, name).read_text() for name in ("out", "err"))
        assert not hung, f"it never ended: {err}"
        return Outcome(self._process.exitcode, out, err)


def _main(env, args, folder, boundary, signals, file_limit):
    from lakehouse.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    shortcuts.install()
    # A shell has its background jobs ignore Ctrl-C, and the tests may be one.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for descriptor, name in ((1, "out"), (2, "err")):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT), descriptor)
    if boundary:
        _arm(boundary, signals)
    if file_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    sys.argv = ["lakehouse", *args]
    main()


def _arm(boundary, signals):
    passed = 0

    def reach(name):
        nonlocal passed
        if name.startswith(boundary.name) and (passed := passed + 1) == boundary.number:
            os.write(2, f"stopped {name}\n".encode())
            if signals is None:
                os.kill(os.getpid(), signal.SIGKILL)
            signals[0].release()
            signals[1].acquire()

    def watched(original, label):
        def call(*args, **options):
            what = f"{label} {args[1]}" if label == "store" else label
            if label == "draft" and "raw" in args[0].parts:
                what = "draft of an object"
            reach(f"before {what}")
            result = original(*args, **options)
            reach(f"after {what}")
            return result

        return call

    for target, label in _WRITES.items():
        module, _, path = target.partition(":")
        *owners, name = path.split(".")
        owner = reduce(getattr, owners, importlib.import_module(module))
        setattr(owner, name, watched(getattr(owner, name), label))
