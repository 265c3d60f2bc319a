"""The `lakehouse` command: gathers the commands, and turns errors into exit statuses."""

import gc
import importlib
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from elt.errors import UsageError
from elt.storage.modes import closed_to_others
from lakehouse import commands, interrupts
from lakehouse.failures import classify
from lakehouse.terminal import start_logging, tell

# The commands by what the user is doing, in the order of `--help`.
GROUPS = {
    "Get started": ("demo", "doctor", "run"),
    "Look after the databases": ("findings", "ack", "compare", "queries", "mark", "report"),
    "Explore the lake": ("sql", "attach", "explain", "docs", "provision"),
    "Watch the pipeline": ("status", "verify", "deadman"),
    "Look after the archive": (
        "backup",
        "restore",
        "maintain",
        "rebuild",
        "hold",
        "accept",
        "adopt",
        "erase",
    ),
    "Run one stage": ("offload", "gate", "transform", "publish", "writeback"),
}


class _GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        grouped = {name for names in GROUPS.values() for name in names}
        width = max(map(len, self.commands))
        for title, names in {**GROUPS, "Other": sorted(self.commands.keys() - grouped)}.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(limit=200))
                for name in names
                if name in self.commands
            ]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


app = typer.Typer(
    cls=_GroupedCommands, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.add_typer(importlib.import_module(f"{commands.__name__}.{_module.name}").app)


@app.callback()
def _root(
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks and more logs.")] = False,
) -> None:
    """Archive DBTower's observations before they expire, and turn them into answers.

    Settings come from the environment, or from .env in the working directory. Only LAKEHOUSE_SOURCE_URL
    is needed. Exit status: 0 done, 1 failed, 2 a day refused or a mismatch, 64 bad usage or settings.

    Example: lakehouse run
    """
    start_logging(debug)


def invoke(args: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    debug = "--debug" in args
    # --debug is taken before or after the command's name.
    args = ["--debug"] * debug + [arg for arg in args if arg != "--debug"]
    try:
        with closed_to_others():
            status = app(args or ["--help"], prog_name="lakehouse", standalone_mode=False)
    except typer.TyperException as error:
        tell(f"error: {error.format_message()} See `lakehouse --help`.")
        return UsageError.exit_code
    except Exception as error:
        if interrupts.was_interrupted():
            return _interrupted()
        failure = classify(error)
        if debug:
            tell(traceback.format_exc())
        tell(f"error: {failure}")
        return failure.exit_code
    if status == interrupts.EXIT_STATUS:
        return _interrupted()
    return status if isinstance(status, int) else 0


def _interrupted() -> int:
    tell(interrupts.message())
    return interrupts.EXIT_STATUS


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" or sys.stdout.encoding.lower() != "utf-8":
        # DuckDB and dbt take paths and text as UTF-8, whatever the locale.
        utf8 = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"}
        if not utf8.items() <= os.environ.items():
            os.execve(sys.executable, sys.orig_argv, os.environ | utf8)
    interrupts.install()
    status = invoke(sys.argv[1:])
    if status:
        from publish.lock import is_write_stuck

        if is_write_stuck():
            sys.stdout.flush()
            os._exit(status)
    # Or the exit would search all of dbt's objects for garbage, several times.
    gc.freeze()
    sys.exit(status)
