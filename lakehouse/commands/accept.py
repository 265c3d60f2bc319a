"""`lakehouse accept`"""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def accept(
    day: Annotated[str, typer.Argument(help="The held UTC day: YYYY-MM-DD or yesterday.")],
    reason: Annotated[str, typer.Option(help="Why the gap cannot be fixed. It goes on the record.")],
) -> None:
    """Admit a day that is held for a completeness or freshness gap.

    It holds for the day's samples as they are now, and cannot waive reconciliation or schema drift.

    Example: lakehouse accept 2026-03-04 --reason "DBTower was down for its upgrade"
    """
    import getpass
    import os

    from elt.errors import UsageError
    from gate import acceptance
    from lakehouse.config.dates import parse_day
    from lakehouse.config.settings import load_settings
    from lakehouse.pipeline.access import archive_of
    from lakehouse.pipeline.stages.gating import gate_lock
    from lakehouse.redaction import redact
    from lakehouse.terminal import say

    chosen, settings = parse_day(day), load_settings()
    if not reason.strip():
        raise UsageError("--reason is empty. Say why the gap cannot be fixed.")
    try:
        operator = getpass.getuser()
    except (KeyError, OSError):
        operator = f"uid {os.getuid()}"
    with gate_lock(settings):
        text = redact(reason.strip()).encode(errors="replace").decode()
        verdict = acceptance.accept(archive_of(settings), chosen, text, operator)
    say(f"Accepted {chosen} in spite of: {verdict.detail}")
    say("The next `lakehouse run` publishes it.")
