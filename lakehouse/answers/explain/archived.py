"""The archive's objects behind some days, from the manifests."""

from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date

from elt import days
from elt.archive.contents import contents_of, day_content_hash
from elt.archive.index import TableIndex, read_index
from elt.archive.layout import Partition, partition_of
from elt.archive.manifest import Entry, read_manifest
from elt.archive.origin import LAKE_ID_STEP, read_reuses
from elt.specs import DATED, TableSpec
from elt.storage.store import Store
from gate.holds import Holds

# A year is hundreds of small reads a table, and on S3 each is mostly waiting.
_READERS = 8


@dataclass(frozen=True)
class Archived:
    objects: list[tuple[Partition, Entry]]
    # The content of each day as it is now.
    fingerprints: dict[date, str]


def read_archived(
    store: Store,
    specs: Iterable[TableSpec],
    wanted: Collection[date],
    published: Collection[date],
    instance_id: int | None,
) -> Archived:
    """`instance_id` is the lake's. The objects of a held instance are left out, since no build read them."""
    holds, reuses = Holds(store), read_reuses(store)

    def is_input(partition: Partition) -> bool:
        if partition.instance_id is None or partition.day is None:
            return True
        takeovers = {
            each.instance
            for each in reuses
            if each.instance.id == partition.instance_id and each.first_day <= partition.day
        }
        lake_id = partition.instance_id + LAKE_ID_STEP * len(takeovers)
        return partition.instance_id not in holds.instances_on(partition.day) and instance_id in (
            None,
            lake_id,
        )

    indexes = {spec.name: read_index(store, spec) or TableIndex() for spec in DATED}
    # A counter's first interval starts on the day before, if the gate let that through.
    with_lead_in = {*wanted, *(day - days.DAY for day in wanted if day - days.DAY in published)}
    manifests: list[tuple[TableSpec, date | None]] = []
    for spec in specs:
        if spec.dated:
            chosen = sorted(with_lead_in if spec.counters else wanted, reverse=True)
            manifests += [(spec, day) for day in chosen if indexes[spec.name].day(day).rows]
        else:
            manifests.append((spec, None))
    with ThreadPoolExecutor(_READERS) as pool:
        read = pool.map(lambda which: read_manifest(store, *which), manifests)
        objects = [
            (partition, entry)
            for (spec, _), manifest in zip(manifests, read, strict=True)
            for key, entry in manifest.items()
            if (partition := partition_of(spec, key)) and not partition.aside and is_input(partition)
        ]
    return Archived(objects, {day: day_content_hash(contents_of(indexes, day)) for day in with_lead_in})
