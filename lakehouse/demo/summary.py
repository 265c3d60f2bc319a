"""What the demo prints at its end. Every figure is read back from the source, the archive or the lake."""

import shlex
import textwrap
from datetime import date, timedelta
from pathlib import Path

from elt import clock, days
from elt.archive.objects import Archive
from elt.postgres import Session
from elt.specs import DATED
from lakehouse.config.settings import Settings
from lakehouse.demo.fleet.postgresql import INCIDENT
from lakehouse.demo.folder import LAUNCHER, REPORT
from lakehouse.terminal import out, print_table, say
from publish.lake import connect

# The arguments of the commands to try next.
SUGGESTIONS = (
    "findings",
    "findings --since yesterday",
    "compare --instance orders-pg --after {incident}",
    "mark --list",
    'queries "from orders" --team commerce',
    'sql "select team_label, month, uptime_pct, outages from mart_team_monthly order by 2 desc, 1"',
    'sql "show tables"',
    "status",
)
_WORST_OF_EACH_KIND = """
    select severity, instance_name, reason, count(*) over () from mart_findings where state != 'acknowledged'
    qualify row_number() over (partition by kind order by priority) = 1
    order by priority
"""


_FIXED_AND_ACKNOWLEDGED = """
    select state, finding_id, instance_name, subject from mart_finding_history
    where is_fixed or state = 'acknowledged'
    qualify row_number() over (partition by state order by score desc, finding_id) = 1
    order by state desc
"""


def show(settings: Settings, today: date | None = None) -> None:
    say("\nDBTower has now purged its old rows. The archive still has them.\n")
    print_table(("Table", "DBTower: days", "rows", "Archive: days", "rows"), _outliving(settings))
    _findings(settings)
    _episodes(settings)
    say("\nThree weeks ago orders-pg had a bad afternoon, which DBTower has forgotten. `compare` shows why.")
    say("\nTry next:\n")
    incident = incident_period(today or clock.now().date())
    for arguments in SUGGESTIONS:
        say(f"  {shlex.quote(_short(settings.home / LAUNCHER))} {arguments.format(incident=incident)}")
    say(f"\nThe report, for a browser: {settings.home / REPORT}")


def incident_period(today: date) -> str:
    """As `compare` takes it, whatever the time zone."""
    hours_ago = (round(24 * ago) for ago in (INCIDENT.since, INCIDENT.until))
    return "..".join(f"{days.start_of(today) - timedelta(hours=ago):%Y-%m-%dT%H:%M}Z" for ago in hours_ago)


def _outliving(settings: Settings) -> list[tuple[str, ...]]:
    """The tables that the purge has cut into."""
    archive, lines = Archive(settings.store, settings.home), []
    with Session(settings.require_source(), "source", settings.statement_timeout) as source:
        for spec in DATED:
            ((days_left, rows_left),) = source.execute(
                f"select count(distinct {spec.time_column}::date), count(*) from {spec.name}"
            )
            kept = [day.rows for day in archive.index(spec).days.values() if day.rows]
            if sum(kept) != rows_left:
                lines.append((spec.name, *(f"{n:,}" for n in (days_left, rows_left, len(kept), sum(kept)))))
    return lines


def _findings(settings: Settings) -> None:
    with connect(settings.lake) as lake:
        worst = lake.execute(_WORST_OF_EACH_KIND).fetchall()
    say(f"\nThat history yields {worst[0][-1] if worst else 0} findings. The most urgent of each kind:\n")
    for severity, instance, reason, _ in worst:
        label = f"  {severity:<9} {instance:<15} "
        say(
            textwrap.fill(
                reason, max(out.width, 60), initial_indent=label, subsequent_indent=" " * len(label)
            )
        )


def _episodes(settings: Settings) -> None:
    with connect(settings.lake) as lake:
        examples = lake.execute(_FIXED_AND_ACKNOWLEDGED).fetchall()
    say("\nFindings have a history. `lakehouse findings ID` tells these two:\n")
    for state, finding_id, instance, subject in examples:
        say(f"  {finding_id}  {state:<13} {instance:<15} {subject}")


def _short(path: Path) -> str:
    """Relative where that is shorter. It keeps a slash, which a shell needs to run it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.parent.parent.is_relative_to(here) else path)
