"""`lakehouse status`"""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from lakehouse.config.settings import Settings

app = typer.Typer()


@app.command()
def status() -> None:
    """Show what is archived, held or lost, and when the source purges what is not archived.

    Example: lakehouse status
    """
    from elt.archive import odd_rows
    from elt.days import describe
    from elt.erasure.record import known_erasures
    from elt.transform import progress
    from gate.holds import Holds
    from gate.ledger import read_details, read_ledger
    from gate.results import Level
    from lakehouse.alerting.heartbeat import read_heartbeat
    from lakehouse.config.settings import load_settings
    from lakehouse.pipeline.stages.facts import facts_store
    from lakehouse.terminal import print_table, say
    from lakehouse.upkeep.erase.keeping import unfinished
    from lakehouse.upkeep.status import statuses

    settings = load_settings()
    ledger = read_ledger(settings.store)
    held = {day: result for day, result in sorted(ledger.items()) if not result.admitted}
    failing = {
        (finding.table, day)
        for day in held
        if (details := read_details(settings.store, day))
        for finding in details.checks
        if finding.level is Level.FAIL
    }
    rows = [
        (
            table.name,
            f"{len(table.archived)} days, {table.archived[0]} to {table.archived[-1]}"
            if table.archived
            else "",
            f"{table.rows:,}",
            describe(day for name, day in failing if name == table.name),
            describe(table.lost),
            describe(table.waiting),
            "" if table.hours_left is None else f"{table.hours_left // 1:.0f} h ({table.exposed})",
        )
        for table in statuses(settings, _first_rows(settings))
    ]
    print_table(["table", "archived", "rows", "held", "lost", "waiting", "purge starts in"], rows)
    say("\nlost: purged, wholly or in part, before it was read. purge: of the oldest day not yet archived.\n")
    odd = Counter[str]()
    for file in odd_rows.list_files(settings.store):
        odd[file.table] += file.rows
    if odd:
        counts = ", ".join(f"{table} {rows:,}" for table, rows in odd.items())
        say(f"Odd rows kept in {odd_rows.FOLDER}/: {counts}.")
    for day, result in held.items():
        say(f"Held {day}: {result.detail}")
    holds = Holds(settings.store)
    for day in holds.by_day:
        say(f"Held {day}: {holds.describe(day)}")
    for day, result in sorted(ledger.items()):
        if result.state == "accepted":
            say(f"Accepted {day}: {result.accepted_reason}")
    erasures = known_erasures(settings.store, settings.home)
    for id_, each in sorted(erasures.by_id.items(), key=lambda item: item[1].at):
        if id_ in erasures.finished:
            say(
                f"Erased {each.at:%Y-%m-%d}: {each.reason} (by {each.operator}; archived rows: {each.rows:,})"
            )
    for line in unfinished(erasures):
        say(line)
    if build := progress.describe(facts_store(settings)):
        say(
            f"A build that began at {_local(build[0], settings)} is unfinished: {build[1]}. "
            "The lake is as it was before. If no run is under way, the next one resumes it."
        )
    beat = read_heartbeat(settings.store)
    say(f"Last success: {beat.day}, at {_local(beat.at, settings)}." if beat else "No run has succeeded yet.")
    say(_backup_age(settings))


def _backup_age(settings: "Settings") -> str:
    from elt import clock
    from elt.errors import LakehouseError
    from lakehouse.upkeep import backup

    try:
        if not backup.is_configured(settings):
            return "No backup is set: see LAKEHOUSE_BACKUP_URL."
        last = backup.last_backup(settings)
    except LakehouseError as error:
        return f"The backup cannot be read: {error}"
    if last is None:
        return "No backup has been made yet."
    hours = (clock.now() - last).total_seconds() / 3600
    return f"Last backup: {hours:.1f} hours ago, at {_local(last, settings)}."


def _local(moment: datetime, settings: "Settings") -> str:
    from lakehouse.config.times import show_time, time_zone

    return show_time(moment, time_zone(settings.env))


def _first_rows(settings: "Settings") -> Mapping[str, Mapping[int, datetime]]:
    from elt.errors import LakehouseError
    from elt.offload.identity import check_source
    from elt.source.reader import TableReader
    from elt.source.schema import inspect
    from lakehouse.pipeline.access import archive_of, source_session
    from lakehouse.terminal import tell

    if settings.source is None:
        return {}
    try:
        with source_session(settings) as session:
            check_source(archive_of(settings).read_only(), session)
            return {name: TableReader(session, table).first_rows for name, table in inspect(session).items()}
    except LakehouseError as error:
        tell(f"warning: {error} This is from the archive alone.")
        return {}
