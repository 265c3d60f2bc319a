"""`lakehouse erase`"""

import sys
from collections import Counter, defaultdict
from getpass import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from elt.errors import RefusedError, UsageError
from lakehouse.terminal import print_table, say

if TYPE_CHECKING:
    from elt.erasure.texts import Sought
    from lakehouse.upkeep.erase.job import Hits

app = typer.Typer()

_OUT_OF_REACH = """
Out of reach, so see to these yourself:
  - DBTower itself, and the monitored server
  - earlier versions of objects in versioned buckets, and snapshots of disks
  - other backups, of the storage or of the catalog, and a PostgreSQL catalog's write-ahead log
  - reports already sent, and files saved outside the home
  - Metabase's cache
Another host's home is cleared by its next run."""


@app.command()
def erase(
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="Leave it out, or give -, to read standard input.")
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It goes on the record.")] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Replace the text. This cannot be undone.")] = False,
) -> None:
    """Show where a text, such as an e-mail address, is kept. With --yes, replace it everywhere.

    It becomes [erased] in query texts, plans, config values and backup details: in the archive, the
    warehouse, the lake with its earlier snapshots, finding history, scratch files and the configured backup.
    Later offloads and restores keep it out. No row, id, name or number changes. Upper and lower case differ.

    It exits 2 if the text is too short or too common, or stays in a file that the lakehouse did not write.

    Example: lakehouse erase kim@example.com --reason "Erasure request 4711"
    """
    from elt.erasure.texts import Sought
    from lakehouse.config.settings import load_settings
    from lakehouse.upkeep.erase import job

    if yes and not reason.strip():
        raise UsageError("--yes needs --reason. Say why, for the record.")
    settings, sought = load_settings(), Sought(_read_text() if text in (None, "-") else str(text))
    result = job.erase(settings, sought, reason) if yes else job.search(settings, sought)
    _show(result.found, sought)
    if result.record is None or result.left is None:
        rows = job.archived_rows(result.found)
        say(f"\nArchived rows with the text: {rows:,}. Nothing was changed.")
        say("With --yes it is replaced, and kept out of all that is archived later. That cannot be undone.")
        say(_OUT_OF_REACH)
        return
    record, left = result.record, [hit for hits in result.left.values() for hit in hits]
    say(f"\nErased. On record: {record.operator}, {record.at:%Y-%m-%d %H:%M} UTC, {record.reason}.")
    say(f"Archived rows changed: {record.rows:,}.")
    if left:
        say("Searched everything again. The text is now only where it is never changed:\n")
        _show(result.left, sought)
    else:
        say("Searched everything again: the text is gone.")
    say(_OUT_OF_REACH)
    if any(hit.is_foreign for hit in left):
        raise RefusedError(
            "The text is still in files that the lakehouse did not write. Remove them yourself."
        )


def _read_text() -> str:
    if sys.stdin.isatty():
        return getpass("The text to erase (it is not shown): ")
    try:
        return sys.stdin.read().removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")
    except UnicodeDecodeError:
        raise UsageError("Standard input is not UTF-8 text.") from None


def _show(hits: "Hits", sought: "Sought") -> None:
    """It names columns and counts values, and never shows one."""
    files: dict[tuple[str, ...], int] = Counter()
    columns: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for place, each in hits.items():
        for hit in each:
            found, never = hit.found, "ids, names and codes are never changed"
            parts = [(hit.key, found.columns + found.kept, "not written by the lakehouse, so never changed")]
            if not hit.is_foreign:
                parts = [(hit.group, found.columns, ""), (hit.group, found.kept, never)]
            for where, counts, note in (part for part in parts if part[1]):
                files[place, where, note] += 1
                columns[place, where, note] += counts
    rows = [
        (
            place,
            sought.erase(where),
            "" if place == "warehouse" else f"{count:,}",
            sought.erase(", ".join(f"{name} {n:,}" for name, n in columns[place, where, note].items())),
            note,
        )
        for (place, where, note), count in files.items()
    ]
    if rows:
        print_table(["place", "where", "files", "values by column", ""], rows)
    else:
        say("The text is in none of the places that the lakehouse keeps.")
