"""Where the archive's rows came from: the source's server, and which instance had each id on each day.

DBTower uses an instance id again after a reinstall or a restore. The archive keeps the source's ids. In the
lake, each later instance with the same id gets an id of its own, so that two servers never share facts.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise
from typing import Annotated

from elt.archive.contents import InstanceVersion, read_instances
from elt.archive.objects import Archive
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store

_KEY = "control/source.json"
# Beside the objects, since their rows cannot be told apart without it.
REUSES_KEY = "raw/reused_ids.json"
# The second instance with the source id 7 is 1000000000007 in the lake, and the third 2000000000007.
LAKE_ID_STEP = 10**12


@dataclass(frozen=True)
class Server:
    """One PostgreSQL database, and how we reached it."""

    # Empty if the server does not tell. A standby or a physical copy has its primary's.
    system_identifier: Annotated[str, stored_as("system_identifier")]
    database_oid: Annotated[int, stored_as("database_oid")]
    address: Annotated[str, stored_as("address")]

    def is_same_database(self, other: "Server") -> bool:
        return (self.system_identifier, self.database_oid) == (other.system_identifier, other.database_oid)


@dataclass(frozen=True)
class Instance:
    """What DBTower never changes about an instance."""

    id: Annotated[int, stored_as("id")]
    name: Annotated[str, stored_as("name")]
    created_at: Annotated[datetime, stored_as("created_at")]

    @staticmethod
    def of(version: InstanceVersion) -> "Instance":
        return Instance(version.id, version.name, version.created_at)


@dataclass(frozen=True)
class Reuse:
    """From `first_day` on, the rows under this instance's id are this instance's."""

    instance: Annotated[Instance, stored_as("instance")]
    first_day: Annotated[date, stored_as("first_day")]


class Adoption(Schema):
    server: Annotated[Server, stored_as("server")]
    reason: Annotated[str, stored_as("reason")]
    operator: Annotated[str, stored_as("operator")]
    at: Annotated[datetime, stored_as("at")]


class Origin(Schema):
    is_rebuildable = True

    # The server that the last offload read.
    server: Annotated[Server | None, stored_as("server")] = None
    adoptions: Annotated[list[Adoption], stored_as("adoptions")] = []


class Reuses(Schema):
    entries: Annotated[list[Reuse], stored_as("reuses")] = []


def read_reuses(store: Store) -> list[Reuse]:
    """Oldest first."""
    record = records.load(store, REUSES_KEY, Reuses) or Reuses()
    return sorted(record.entries, key=lambda reuse: reuse.first_day)


def add_reuses(store: Store, instances: Sequence[Instance], first_day: date) -> None:
    def add(record: Reuses) -> None:
        latest = {reuse.instance.id: reuse.instance for reuse in record.entries}
        record.entries += [Reuse(each, first_day) for each in instances if latest.get(each.id) != each]

    records.update(store, REUSES_KEY, Reuses, add)


def read_origin(store: Store) -> Origin:
    return records.load(store, _KEY, Origin) or Origin()


def update_origin(store: Store, change: Callable[[Origin], None]) -> None:
    records.update(store, _KEY, Origin, change)


def first_days(store: Store) -> dict[int, date]:
    """For each reused id, the first day of the instance that has it now."""
    return {reuse.instance.id: reuse.first_day for reuse in read_reuses(store)}


class LakeIds:
    """Translates the source's instance ids into the lake's. An id that was never reused stays the same."""

    def __init__(self, registry: Mapping[int, Sequence[InstanceVersion]], recorded: Sequence[Reuse]) -> None:
        self._registry = registry
        self.reuses = sorted([*_unrecorded(registry, recorded), *recorded], key=lambda reuse: reuse.first_day)
        # Every instance that has had a reused id, with its id in the lake.
        self.instances: dict[Instance, int] = {}
        for source_id in {reuse.instance.id for reuse in self.reuses}:
            first = [Instance.of(version) for version in registry.get(source_id, ())[:1]]
            later = [reuse.instance for reuse in self.reuses if reuse.instance.id == source_id]
            for number, instance in enumerate(dict.fromkeys([*first, *later])):
                self.instances[instance] = source_id + number * LAKE_ID_STEP

    @staticmethod
    def read(archive: Archive) -> "LakeIds":
        return LakeIds(read_instances(archive), read_reuses(archive.store))

    def on(self, day: date) -> dict[int, int]:
        """The lake's id for each source id that had been reused by this day."""
        return {
            each.instance.id: self.instances[each.instance] for each in self.reuses if each.first_day <= day
        }

    def registry_on(self, day: date) -> dict[int, Sequence[InstanceVersion]]:
        """For each source id, the versions of the instance that had it on this day."""
        lake_ids = self.on(day)
        return {
            id_: [
                each
                for each in versions
                if self.instances.get(Instance.of(each), id_) == lake_ids.get(id_, id_)
            ]
            for id_, versions in self._registry.items()
        }


def _unrecorded(registry: Mapping[int, Sequence[InstanceVersion]], recorded: Sequence[Reuse]) -> list[Reuse]:
    """Reuses that only the registry shows: they are older than the record, or the record was lost."""
    known, found = {reuse.instance for reuse in recorded}, []
    for versions in registry.values():
        for before, version in pairwise(versions):
            if (instance := Instance.of(version)) != Instance.of(before) and instance not in known:
                since = version.created_at if version.created_at > before.created_at else version.seen_at
                found.append(Reuse(instance, since.date()))
    return found
