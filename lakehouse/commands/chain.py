"""`lakehouse run`, its single stages, and `rebuild`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lakehouse.config.settings import Settings
    from lakehouse.pipeline.runs import StageReport

app = typer.Typer()

First = Annotated[
    str | None,
    typer.Option("--from", metavar="DAY", help="The first UTC day: YYYY-MM-DD or yesterday."),
]
Last = Annotated[
    str | None, typer.Option("--to", metavar="DAY", help="The last one. The default is yesterday.")
]


@app.command()
def run(first: First = None, last: Last = None) -> None:
    """Offload, gate, transform, publish, and write the heartbeat. Then write back and back up, if set.

    With no --from, it takes every closed day that is new, changed or held.

    Example: lakehouse run --from 2026-03-01 --to yesterday
    """
    from lakehouse.pipeline.chain import CHAIN

    _execute("run", first, last, CHAIN)


@app.command()
def offload(first: First = None, last: Last = None) -> None:
    """Copy closed days from the source into the archive.

    Example: lakehouse offload --from yesterday
    """
    _execute("offload", first, last)


@app.command()
def gate(first: First = None, last: Last = None) -> None:
    """Judge archived days on the four axes. Exits 2 if one is refused.

    For a single day, it prints every table's result.

    Example: lakehouse gate --from yesterday
    """
    _execute("gate", first, last)


@app.command()
def transform(first: First = None, last: Last = None) -> None:
    """Build the admitted days into the warehouse with dbt.

    Every admitted day that is behind is built, whatever the range, so that verdicts never rest on a mix.

    Example: lakehouse transform
    """
    _execute("transform", first, last)


@app.command()
def publish(first: First = None, last: Last = None) -> None:
    """Copy what changed from the warehouse to the lake, in one transaction.

    Every admitted day that is behind is published, whatever the range.

    Example: lakehouse publish
    """
    _execute("publish", first, last)


@app.command()
def rebuild(
    recompute: Annotated[
        bool, typer.Option("--recompute", help="First remove the facts that are kept in the storage.")
    ] = False,
) -> None:
    """Build the warehouse and the lake again. It needs only the archive.

    Facts that the storage keeps for the same rows and models are fetched, and not computed again. So if it
    is interrupted, run it again without --recompute, and it resumes.

    Example: lakehouse rebuild
    """
    from lakehouse.config.settings import load_settings
    from lakehouse.pipeline.chain import REBUILD
    from lakehouse.pipeline.stages import facts

    if recompute:
        facts.remove_all(load_settings())
    _execute("rebuild", None, None, REBUILD)


def _execute(command: str, first: str | None, last: str | None, stages: Sequence[str] = ()) -> None:
    from lakehouse.config.dates import parse_range
    from lakehouse.config.settings import load_settings_leniently
    from lakehouse.pipeline.chain import execute
    from lakehouse.pipeline.runs import new_run
    from lakehouse.terminal import say

    started, settings = new_run(command, *parse_range(first, last)), load_settings_leniently()

    findings: list[str] = []

    def tell(report: "StageReport") -> None:
        findings.extend(filter(None, [report.findings]))
        if command == "gate":
            _show_results(settings, report)
        say(f"{report.stage:<10} {report.summary}")
        for warning in report.warnings if command != "gate" else ():
            say(f"{'':<10} {warning}")

    try:
        execute(settings, started, stages or [command], tell)
    finally:
        for line in findings:
            say(f"{'findings':<10} {line}")


def _show_results(settings: "Settings", report: "StageReport") -> None:
    from gate.ledger import read_details, read_ledger
    from gate.results import Axis
    from lakehouse.terminal import print_table, say

    if len(report.days) == 1 and (details := read_details(settings.store, report.days[0])):
        print_table(["table", "axis", "result", "why"], [list(vars(f).values()) for f in details.checks])
        say()
    if not report.days:
        return
    ledger = read_ledger(settings.store)
    rows = [(day, ledger[day].state, *ledger[day].axes.values(), ledger[day].detail) for day in report.days]
    print_table(["day", "state", *Axis, "why"], rows)
