"""The episodes of findings, as they were last published. dbt carries them forward in mart_finding_history."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from typing import Annotated, Any

from elt import clock
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store

KEY = "control/findings/history.json"


class Episode(Schema):
    """The stored names are columns of mart_finding_history, which describes them."""

    finding_id: Annotated[str, stored_as("finding_id")]
    first_seen_dt: Annotated[date, stored_as("first_seen_dt")]
    last_seen_dt: Annotated[date, stored_as("last_seen_dt")]
    resolved_dt: Annotated[date | None, stored_as("resolved_dt")] = None
    end_reason: Annotated[str | None, stored_as("end_reason")] = None
    end_detail: Annotated[str | None, stored_as("end_detail")] = None
    worsened_dt: Annotated[date | None, stored_as("worsened_dt")] = None
    returned_dt: Annotated[date | None, stored_as("returned_dt")] = None
    severity: Annotated[str, stored_as("severity")]
    kind: Annotated[str, stored_as("kind")]
    instance_id: Annotated[int, stored_as("instance_id")]
    subject: Annotated[str, stored_as("subject")]
    status: Annotated[str, stored_as("status")]
    reason: Annotated[str, stored_as("reason")]
    evidence: Annotated[str, stored_as("evidence")]
    action: Annotated[str, stored_as("action")]
    query_id: Annotated[str | None, stored_as("query_id")] = None
    source_table: Annotated[str, stored_as("source_table")]
    since_dt: Annotated[date | None, stored_as("since_dt")] = None
    lapsed_ack_at: Annotated[datetime | None, stored_as("lapsed_ack_at")] = None
    topic: Annotated[str, stored_as("topic")]
    cause: Annotated[str, stored_as("cause")]
    measure: Annotated[float | None, stored_as("measure")] = None
    score: Annotated[float, stored_as("score")]
    peak_score: Annotated[float, stored_as("peak_score")]
    peak_dt: Annotated[date, stored_as("peak_dt")]
    targets_hash: Annotated[str, stored_as("targets_hash")]
    evidence_days: Annotated[int, stored_as("evidence_days")]

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Episode":
        return cls(**{name: row[name] for name in cls.model_fields})

    @property
    def key(self) -> str:
        return f"{self.finding_id} {self.first_seen_dt}"

    @property
    def judged_dt(self) -> date:
        """The newest day that it takes into account."""
        return self.resolved_dt or self.last_seen_dt


class _Version(Schema):
    episode: Annotated[Episode, stored_as("episode")]
    # Of two versions, as in a storage and its backup, the later one counts.
    at: Annotated[datetime, stored_as("at")]


class HistoryRecord(Schema):
    omits_defaults = True

    versions: Annotated[dict[str, _Version], stored_as("episodes")] = {}


def read_episodes(store: Store) -> dict[str, Episode]:
    record = records.load(store, KEY, HistoryRecord) or HistoryRecord()
    return {key: version.episode for key, version in record.versions.items()}


def save_episodes(store: Store, episodes: Iterable[Episode]) -> None:
    """Add or replace these in one write. No episode is ever removed."""
    new = list(episodes)

    def change(record: HistoryRecord) -> None:
        for episode in new:
            before = record.versions.get(episode.key)
            if before is None or before.episode != episode:
                at = time_after(before.at if before else None)
                record.versions[episode.key] = _Version(episode=episode, at=at)

    if new:
        records.update(store, KEY, HistoryRecord, change)


def time_after(earlier: datetime | None) -> datetime:
    """Now, or just after `earlier` if a clock that was ahead wrote that."""
    return max(clock.now(), (earlier or datetime.min) + timedelta(microseconds=1))
