"""The transform and publish stages. Both take every admitted day that is behind, whatever the run's range."""

import logging

from duckdb import DuckDBPyConnection

from elt import days
from elt.archive.contents import read_instance_rows
from elt.errors import TransientError
from elt.findings.rows import stored_rows
from elt.transform import warehouse
from elt.transform.build import Transform
from gate.holds import Holds
from lakehouse.config.settings import Settings
from lakehouse.config.target_sections import unmatched_sections
from lakehouse.config.targets import read_targets
from lakehouse.pipeline import finding_history
from lakehouse.pipeline.access import archive_of
from lakehouse.pipeline.lake_holds import recover_holds
from lakehouse.pipeline.runs import StageReport, count
from lakehouse.pipeline.stages.facts import admitted_days, facts_store
from lakehouse.terminal import progress
from publish.lock import Writer
from publish.publish import publish

log = logging.getLogger(__name__)


class HoldRecoveredError(TransientError):
    """The warehouse was built without a hold, or a record of findings, that only the lake still knew of."""


def build_warehouse(settings: Settings) -> StageReport:
    """The caller holds the lake's lock. Raises StaleError if a day is no longer as the gate admitted it."""
    transform = _transform(settings)
    marts_before = transform.state.marts_build_key
    with progress("transform") as advance:
        changed = transform.run(advance)
    state = transform.state
    built = tuple(day for day in changed if day in state.days)
    models = count(len(state.tables), "published model")
    work = f"{days.describe(built)}; {models}"
    if transform.computed_days:
        rows = sum(transform.admitted[day].rows for day in transform.computed_days)
        work += f", from {count(rows, 'archived row')}"
    if fetched := transform.fetched_days - transform.computed_days:
        work += f"; the facts of {count(len(fetched), 'day')} came from the storage"
    if not built:
        marts = "" if state.marts_build_key == marts_before else "the marts were built again; "
        work = f"no day changed; {marts}{models} up to date"
    return StageReport(
        "transform",
        days=built,
        removed=tuple(day for day in changed if day not in state.days),
        headline=work,
    )


def publish_warehouse(settings: Settings, writer: Writer, run_id: str, from_scratch: bool) -> StageReport:
    state = warehouse.read_state(settings.dbt)
    assert state
    holds = Holds(settings.store)
    held = {day: day in holds.whole_days for day in holds.by_day}

    def check_records(con: DuckDBPyConnection) -> None:
        if recover_holds(con, settings.store):
            raise HoldRecoveredError("A lost hold was recorded again, and the build lacks it. Run again.")
        if finding_history.recover(con, settings.store):
            raise HoldRecoveredError("Findings were recorded again, and the build lacks them. Run again.")

    done = publish(writer, settings.dbt.warehouse, state, run_id, from_scratch, held, check_records)
    findings = finding_history.record(settings, state)
    published = tuple(sorted(done.days - done.removed_days))
    written = f"{count(done.rows_written, 'row')} written to {count(len(done.tables), 'table')}"
    log.debug("Tables written: %s", ", ".join(sorted(done.tables)))
    return StageReport(
        "publish",
        days=published,
        removed=tuple(sorted(done.removed_days)),
        lake_version=done.version,
        headline=f"{days.describe(published) or 'no day changed'}; {written}",
        findings=findings,
    )


def warn_of_unknown_instances(settings: Settings) -> None:
    if targets := read_targets(settings.targets):
        latest = {row["id"]: row for row in read_instance_rows(archive_of(settings))}
        for problem in unmatched_sections(targets, latest.values()):
            log.warning("%s: %s", settings.targets, problem)


def _transform(settings: Settings) -> Transform:
    admitted, store = admitted_days(settings), facts_store(settings)
    targets, episodes = read_targets(settings.targets), stored_rows(settings.store)
    return Transform(
        admitted.archive, settings.dbt, admitted.by_day, admitted.coverage, targets, episodes, store
    )
