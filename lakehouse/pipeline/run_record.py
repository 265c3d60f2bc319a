"""Puts a finished run on record: in the storage, and from there in `pipeline_run_log`."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from secrets import token_hex
from typing import TYPE_CHECKING

from elt import clock, days
from elt.storage.directory import DirectoryStore
from elt.storage.locks import file_lock
from elt.storage.records import Record
from gate.holds import Holds
from gate.ledger import GateResult, read_ledger
from lakehouse.config.settings import Settings
from lakehouse.pipeline.runs import Failure, Run, StageReport
from lakehouse.redaction import redact

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from publish.tables import Row

_TIMED = ("offload", "gate", "transform", "publish")


def save(settings: Settings, run: Run, reports: Sequence[StageReport], failure: Failure | None) -> None:
    """The record goes to the home folder first, so that a later run files it if the storage is down."""
    from publish.run_log import write_run

    outbox = DirectoryStore(settings.home)
    with file_lock(settings.home / "locks" / "runs", "the run records"):
        content = json.dumps(_rows(run, reports, failure), default=str).encode()
        outbox.write(f"unfiled-runs/{token_hex(8)}.json", content, None)
        ledger = read_ledger(settings.store)
        for key in outbox.tags("unfiled-runs"):
            rows = json.loads((settings.home / key).read_bytes())
            write_run(settings.store, [_with_gate_result(row, ledger) for row in rows])
            (settings.home / key).unlink()


def copy_to_lake(settings: Settings, everything: bool = False, wait: bool = True) -> None:
    from lakehouse.pipeline import lake_holds
    from publish.lock import locked
    from publish.run_log import sync

    def hold_rows(con: "DuckDBPyConnection") -> Sequence["Row"]:
        lake_holds.recover_holds(con, settings.store)
        return lake_holds.rows_of(Holds(settings.store))

    with locked(settings.lake, wait) as writer:
        ledger, holds = read_ledger(settings.store), Holds(settings.store)
        status = [_day_status(day, result, holds) for day, result in sorted(ledger.items())]
        sync(writer, settings.store, status, everything, hold_rows)


def _day_status(day: date, result: GateResult, holds: Holds) -> Record:
    row = {"dt": day, "state": "held" if day in holds.whole_days else result.state, **_gate_columns(result)}
    row["gate_detail"] = ". ".join(filter(None, (holds.describe(day), result.detail))) or None
    return row | {"accepted_reason": result.accepted_reason, "judged_at": result.judged_at}


def _rows(run: Run, reports: Sequence[StageReport], failure: Failure | None) -> list[Record]:
    def days_of(stage: str) -> set[date]:
        return {day for report in reports if report.stage == stage for day in report.days}

    refused = {day for report in reports for day in report.refused}
    judged, published = days_of("gate") | refused, days_of("publish")
    removed = {day for report in reports if report.stage == "publish" for day in report.removed}
    versions = [report.lake_version for report in reports if report.lake_version is not None]
    added = sum((Counter(report.rows_added) for report in reports), Counter[date]())
    seconds = {stage: [report.seconds for report in reports if report.stage == stage] for stage in _TIMED}
    shared = {
        "run_id": run.id,
        "command": run.command,
        "started_at": run.started_at,
        "finished_at": clock.now(),
        **{f"{stage}_seconds": sum(times) if times else None for stage, times in seconds.items()},
        "lake_version": max(versions, default=None),
        "wrote_heartbeat": bool(days_of("heartbeat")),
        "failed_stage": failure and failure.stage,
        "error": failure and redact(failure.message),
    }

    def outcome(day: date) -> str:
        if day in removed:
            return "removed"
        if day in refused:
            return "refused"
        if versions:
            return "published" if day in published else "unchanged"
        return "failed" if failure else "done"

    handled = {day for report in reports for day in report.days} | refused | removed
    if not handled or (failure and not judged):
        handled |= set(days.between(run.first or run.last, run.last))
    return [
        {
            "dt": day,
            "outcome": outcome(day),
            "rows_added": added[day],
            **shared,
            "judged": day in judged | published,
        }
        for day in sorted(handled)
    ]


def _with_gate_result(row: Record, ledger: Mapping[date, GateResult]) -> Record:
    result = ledger.get(date.fromisoformat(row["dt"])) if row.pop("judged") else None
    return row | {"rows": result.rows, **_gate_columns(result)} if result else row


def _gate_columns(result: GateResult) -> Record:
    axes = {f"gate_{axis}": str(level) for axis, level in result.axes.items()}
    return {"gate_status": str(result.status), **axes, "gate_detail": result.detail or None}
