"""Finds what a table's index has missed, as when it was lost or restored from an older copy."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import pyarrow.compute as pc

from elt import days
from elt.archive import parquet
from elt.archive.index import DaySummary, TableIndex, read_index, update_index
from elt.archive.layout import MAIN, Partition, partition_of
from elt.archive.manifest import manifest_key, read_manifest
from elt.specs import DATED, EARLIEST_DAY, TableSpec
from elt.storage.overlap import side_by_side
from elt.storage.store import Store


def refresh_index(store: Store, spec: TableSpec, scratch: Path, all_objects: bool = False) -> TableIndex:
    """Bring the index up to date with the manifests. A day whose objects need a look is marked `writing`.

    Objects that have no manifest are looked for after the index's newest day, or with `all_objects` on all.
    """
    index = read_index(store, spec) or TableIndex()
    if not spec.dated:
        return index
    etags = _manifest_etags(store, spec)
    archived = {day for day, summary in index.days.items() if summary.content_hash}
    after = Partition(spec, max(archived) + days.DAY).folder if archived and not all_objects else ""
    with_objects = {partition.day for partition in _objects(store, spec, after) if partition.day}
    stale = [
        day
        for day in {*etags, *archived, *with_objects} - {date.min}
        if etags.get(day) != index.day(day).manifest_etag
    ]
    changed = dict(
        side_by_side(
            store, lambda day: (day, _summarise(store, spec, day, index.day(day), etags.get(day))), stale
        )
    )
    if not changed:
        return index
    found = {day for day, summary in changed.items() if _has_rows(summary) and not _has_rows(index.day(day))}
    found = {day for day in found if day >= EARLIEST_DAY}
    first_rows, gaps = (
        (_first_rows(store, spec, scratch), _days_from(store, min(found))) if found else ({}, [])
    )

    def apply(latest: TableIndex) -> None:
        # A day that another run has written since is newer than what we read.
        latest.days |= {day: summary for day, summary in changed.items() if latest.day(day) == index.day(day)}
        latest.note_first_rows(first_rows)
        # An offload has been past these days, so one without rows was silent, and not purged unread.
        latest.days |= {day: DaySummary() for day in gaps if day not in latest.days}

    return update_index(store, spec, apply)


def _has_rows(summary: DaySummary) -> bool:
    return bool(summary.content_hash or summary.writing)


def _summarise(store: Store, spec: TableSpec, day: date, known: DaySummary, etag: str | None) -> DaySummary:
    manifest = read_manifest(store, spec, day)
    summary = replace(known.of(manifest), manifest_etag=etag or "", writing=known.writing)
    if not manifest or summary.rows < known.rows:
        # The manifest is lost, or older than the index.
        return replace(known, writing=True, settled=False)
    return summary if summary.content_hash == known.content_hash else replace(summary, settled=False)


def _manifest_etags(store: Store, spec: TableSpec) -> dict[date, str]:
    etags = {}
    for key, etag in store.tags(manifest_key(spec, None).rpartition("/")[0]).items():
        try:
            day = date.fromisoformat(Path(key).stem)
        except ValueError:
            continue
        if key == manifest_key(spec, day):
            etags[day] = etag
    return etags


def _objects(store: Store, spec: TableSpec, after: str = "") -> list[Partition]:
    keys = sorted(store.tags(Partition(spec, None).folder, after))
    return [partition for key in keys if (partition := partition_of(spec, key))]


def _first_rows(store: Store, spec: TableSpec, scratch: Path) -> dict[int, datetime]:
    """The time of each instance's oldest archived row."""
    first_rows: dict[int, datetime] = {}
    path = scratch / "oldest.parquet"
    for partition in _objects(store, spec):
        instance = partition.instance_id
        if instance is None or instance in first_rows or not partition.day or partition.day < EARLIEST_DAY:
            continue
        if (
            partition.key.endswith(MAIN)
            and store.fetch(partition.key, path)
            and parquet.intact_footer(path, partition.key)
        ):
            times = parquet.read(path, [spec.time_column])
            first_rows[instance] = min(pc.min(table[spec.time_column]).as_py() for table in times)
        else:
            first_rows[instance] = days.start_of(partition.day)
    return first_rows


def _days_from(store: Store, first: date) -> Collection[date]:
    """From `first` to the newest day on which any table has an object."""
    later = (each.day for spec in DATED for each in _objects(store, spec, Partition(spec, first).folder))
    last = max((day for day in later if day), default=first)
    return days.between(max(first, last - days.DAY * days.MAX_RANGE_DAYS), last)
