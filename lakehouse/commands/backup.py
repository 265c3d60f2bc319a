"""`lakehouse backup` and `lakehouse restore`"""

from typing import Annotated

import typer

from lakehouse.terminal import say

app = typer.Typer()

Url = Annotated[
    str | None,
    typer.Argument(help="A directory or s3://bucket[/prefix]. By default, LAKEHOUSE_BACKUP_URL."),
]


@app.command()
def backup(
    url: Url = None,
    deep: Annotated[
        bool, typer.Option("--deep", help="Read every file again, to find silent decay.")
    ] = False,
) -> None:
    """Copy the archive and its control records to a directory or to S3.

    Only what is new is copied, and each copy is read back. It is safe beside a run. A good copy is never
    replaced by a damaged, older or smaller one: that exits 2, once the rest is copied.

    Example: lakehouse backup /mnt/backup/lakehouse
    """
    from lakehouse.config.settings import load_settings
    from lakehouse.upkeep.backup import back_up

    say(str(back_up(load_settings(), url, deep, repeat_losses=True)))


@app.command()
def restore(url: Url = None) -> None:
    """Fill an empty storage from a backup, or repair what is damaged or missing in a used one.

    Nothing newer in the storage is lost. It exits 2 if something could not be restored. Afterwards,
    `lakehouse run` brings the lake up to date.

    Example: lakehouse restore /mnt/backup/lakehouse
    """
    from elt.archive.backup.outcome import listed
    from elt.errors import RefusedError
    from lakehouse.config.settings import load_settings
    from lakehouse.upkeep import backup as backups

    done = backups.restore(load_settings(), url)
    say(str(done))
    if lost := done.outcome.lost:
        raise RefusedError(f"Not restored:\n{listed(lost)}\nSee 'A damaged archive' in RUNBOOK.md.")
    if done.repaired:
        say("Next: `lakehouse run`, or `lakehouse rebuild` if the lake is lost too.")
    else:
        say("The storage has all that the backup has.")
