"""`lakehouse deadman`"""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def deadman(
    watch: Annotated[
        int | None,
        typer.Option(min=1, max=86400, metavar="SECONDS", help="Keep running, and check this often."),
    ] = None,
) -> None:
    """Raise the alarm if the daily run has stopped succeeding.

    Exits 1 and alerts when the last success is over LAKEHOUSE_DEADMAN_HOURS (26) old, has never happened,
    or cannot be read. It alerts once, again each day, and when things recover. It reads only the storage.

    Example: lakehouse deadman --watch 300
    """
    from lakehouse.alerting import deadman
    from lakehouse.config.settings import load_settings_leniently
    from lakehouse.terminal import say, tell

    # The mistake that stops the runs must not stop their alarm too.
    settings = load_settings_leniently()
    for problem in settings.problems.values():
        tell(f"warning: {problem}")
    if watch:
        deadman.watch(settings, watch)
    say(deadman.check(settings))
