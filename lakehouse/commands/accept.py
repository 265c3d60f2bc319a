"""`lakehouse accept`, `hold` and `adopt`: an operator's decisions."""

from typing import Annotated

import typer

from lakehouse.terminal import say

app = typer.Typer()

Reason = Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes on the record.")]


@app.command()
def accept(
    day: Annotated[str, typer.Argument(help="The held UTC day: YYYY-MM-DD or yesterday.")], reason: Reason
) -> None:
    """Admit a day that is held for a completeness or freshness gap, or by `lakehouse hold`.

    A gap is accepted for the day's samples as they are now. Reconciliation and schema drift cannot be waived.

    Example: lakehouse accept 2026-03-04 --reason "DBTower was down for its upgrade"
    """
    from lakehouse.config.dates import parse_day
    from lakehouse.config.settings import load_settings
    from lakehouse.upkeep import decisions

    chosen = parse_day(day)
    say("\n".join(decisions.accept(load_settings(), chosen, reason)))


@app.command()
def hold(
    day: Annotated[str, typer.Argument(help="The UTC day: YYYY-MM-DD or yesterday.")],
    reason: Reason,
    instance: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this instance's rows. Repeatable.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="DAY", help="Every day through this one.")
    ] = None,
) -> None:
    """Keep a day's data out of the lake, until `lakehouse accept`.

    The rows stay in the archive. It is also the only way to let a published day leave the lake.

    Example: lakehouse hold 2026-03-04 --instance orders-pg --reason "It pointed at a load test"
    """
    from elt import days
    from lakehouse.config.dates import parse_days
    from lakehouse.config.settings import load_settings
    from lakehouse.upkeep import decisions

    chosen = days.between(*parse_days(day, last or day))
    say("\n".join(decisions.hold(load_settings(), chosen, reason, instance or [])))


@app.command()
def adopt(reason: Reason) -> None:
    """Go on in this storage with a DBTower that was reinstalled, or replaced by its clone.

    An instance id that now means another server gets a new id in the lake, so that they share no facts.
    A DBTower that was restored, moved or upgraded needs no command.

    Example: lakehouse adopt --reason "DBTower was reinstalled after its disk failed"
    """
    from lakehouse.config.settings import load_settings
    from lakehouse.upkeep import decisions

    say("\n".join(decisions.adopt(load_settings(), reason)))
