"""`lakehouse verify`"""

from typing import Annotated

import typer

from lakehouse.commands.chain import First, Last

app = typer.Typer()

# Beyond this, only the mismatches are listed.
_LISTED_IN_FULL = 100


@app.command()
def verify(
    first: First = None,
    last: Last = None,
    source: Annotated[bool, typer.Option(help="Compare with the source too.")] = True,
) -> None:
    """Check that the source, the objects, their manifests, the index and the lake agree. Exits 2 if not.

    It changes nothing. It reads every archived object in the range, which by default is all of
    history. Rows that the source has purged are no mismatch.

    Example: lakehouse verify --from yesterday
    """
    from contextlib import nullcontext

    from elt.days import describe
    from elt.errors import RefusedError
    from lakehouse.config.dates import parse_range
    from lakehouse.config.settings import load_settings
    from lakehouse.pipeline.access import source_session
    from lakehouse.terminal import print_table, say
    from lakehouse.upkeep import verify as verification

    span, settings = parse_range(first, last), load_settings()
    with source_session(settings) if source else nullcontext() as session:
        lines = verification.verify(settings, session, *span)
    wrong = [line for line in lines if line.problem]
    if listed := lines if len(lines) <= _LISTED_IN_FULL else wrong:
        rows = [(*list(vars(line).values())[:-1], line.problem or "ok") for line in listed]
        print_table(["day", "table", "source", "archive", "lake", "result"], rows)
    if wrong:
        raise RefusedError(
            f"Mismatch on {describe({line.day for line in wrong})}. Run `lakehouse run` with --from and --to "
            "on those days, `lakehouse restore` if objects are lost, or `lakehouse rebuild` "
            "if only the lake is wrong."
        )
    rows_checked = sum(line.archived_rows or 0 for line in lines)
    say(f"All agree: {rows_checked:,} archived rows on {len({line.day for line in lines})} days.")
