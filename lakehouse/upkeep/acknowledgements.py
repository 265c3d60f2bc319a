"""Records an acknowledgement or its undo, and shows it in the lake, without dbt or the source."""

from collections.abc import Sequence
from datetime import date, datetime

from duckdb import DuckDBPyConnection

from elt.errors import UsageError
from elt.findings.acks import Ack, read_acks, record_acks
from elt.findings.history import Episode, time_after
from lakehouse.answers.document import one_line
from lakehouse.answers.findings.reading import Row, episodes_of
from lakehouse.config.settings import Settings
from lakehouse.upkeep.record import operator_name, recorded_reason
from publish import ownership
from publish.acknowledging import apply_ack, note_edit
from publish.lake import connect
from publish.lock import locked

_LONGEST_REASON = 2000


def acknowledge(
    settings: Settings, ids: Sequence[str], reason: str, until: date | None, undo: bool
) -> list[str]:
    """All of the findings or none. Returns what to tell."""
    text = "" if undo and not reason.strip() else recorded_reason(reason)
    if len(text) > _LONGEST_REASON:
        raise UsageError(f"--reason is over {_LONGEST_REASON:,} characters. Shorten it, or link to a ticket.")

    def read(con: DuckDBPyConnection) -> list[Row]:
        latest = {row["finding_id"]: row for row in (episodes_of(con, each)[0] for each in ids)}
        for row in latest.values():
            _check(row, until, undo)
        return list(latest.values())

    def work(con: DuckDBPyConnection) -> list[Row]:
        ownership.claim(con, settings.lake, settings.store)
        # A run may have published while this waited for the lock.
        rows, stored = read(con), read_acks(settings.store)
        times = [*(row["acked_at"] or datetime.min for row in rows), *(each.at for each in stored.values())]
        at, operator = time_after(max(times)), operator_name()
        episodes = [Episode.of(row) for row in rows]
        acks = [
            Ack(
                episode=each.key,
                is_undo=undo,
                reason=text,
                until=until,
                score=each.score,
                operator=operator,
                at=at,
            )
            for each in episodes
        ]
        # The record comes first: if this is killed, the next run brings the lake level with it.
        record_acks(settings.store, acks)
        version = con.execute("from lake.current_snapshot()").fetchall()[0][0]
        con.begin()
        for episode, ack in zip(episodes, acks, strict=True):
            apply_ack(con, episode, ack)
        note_edit(con, version + 1)
        writer.check()
        con.commit()
        ownership.note_owner(con, settings.store)
        return rows

    # A mistake is reported without waiting for the lock, and without creating an empty lake.
    with connect(settings.lake) as con:
        read(con)
    with locked(settings.lake) as writer:
        return [_told(row, until, undo) for row in writer.write(work)]


def _check(row: Row, until: date | None, undo: bool) -> None:
    finding = row["finding_id"]
    if undo:
        if row["state"] != "acknowledged" and not (row["resolved_dt"] and row["acked_at"]):
            raise UsageError(f"{finding} is not acknowledged, so there is nothing to undo.")
    elif row["resolved_dt"]:
        raise UsageError(f"{finding} ended on {row['resolved_dt']}, and needs no acknowledgement.")
    elif until and until <= row["as_of_dt"]:
        raise UsageError(
            f"--until {until} has passed: the findings are as of {row['as_of_dt']}. Give a later day."
        )


def _told(row: Row, until: date | None, undo: bool) -> str:
    what = one_line(f"{row['finding_id']} ({row['instance_name']}: {row['subject']})")
    if undo:
        return f"{what} is {'no longer acknowledged' if row['resolved_dt'] else 'back on the list'}."
    end = f"through {until}, or until" if until else "until"
    return f"Acknowledged {what}. It is off the list {end} it gets worse."
