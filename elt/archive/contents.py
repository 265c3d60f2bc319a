"""Reads the archive for the stages after it: days by their content hashes, and the registry's history."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from elt.archive import copies, parquet
from elt.archive.index import DaySummary, TableIndex
from elt.archive.layout import Partition, partition_of
from elt.archive.manifest import Entry, read_manifest, short_hash
from elt.archive.objects import Archive, DamageError, fetch_verified, new_file
from elt.specs import BY_NAME, INSTANCES, ORDINARY_YEARS, UNKNOWN, TableSpec
from elt.storage.overlap import side_by_side

Indexes = Mapping[str, TableIndex]


@dataclass(frozen=True)
class InstanceVersion:
    id: int
    name: str
    engine: str | None
    created_at: datetime
    enabled: bool
    deleted: bool
    seen_at: datetime


def is_stand_in_name(name: str | None) -> bool:
    """Whether the registry may have this name in place of an odd one. It then matches any name."""
    return name is None or name == UNKNOWN or bool(re.search(r"\\x[89a-f][0-9a-f]", name))


def known_days(indexes: Indexes) -> set[date]:
    """Every day that an offload has set out to read, whether or not it held rows."""
    return {day for index in indexes.values() for day in index.days}


def first_archived_day(indexes: Indexes) -> date:
    """The oldest day that has rows, or had them when we first read the source. Else `date.max`."""
    found = [day for index in indexes.values() for day, each in index.days.items() if each.content_hash]
    seen = (moment.date() for index in indexes.values() for moment in index.first_seen.values())
    return min([*found, *seen], default=date.max)


def contents_of(indexes: Indexes, day: date) -> dict[str, str]:
    """The content hash of each table that has rows on the day."""
    return {
        name: index.day(day).content_hash for name, index in indexes.items() if index.day(day).content_hash
    }


def day_content_hash(contents: Mapping[str, str]) -> str:
    return short_hash(sorted(contents.items()))


def day_samples_hash(contents: Mapping[str, str]) -> str:
    """Leaves out the event tables: a backup verified weeks later changes nothing about the day's samples."""
    return day_content_hash({name: content for name, content in contents.items() if BY_NAME[name].sampling})


def fetch_day(
    archive: Archive,
    spec: TableSpec,
    day: date,
    folder: Path,
    wanted: Callable[[Partition], bool] = lambda partition: True,
) -> tuple[str, list[Path]]:
    """The content hash of one table's whole day, and verified copies of that version's `wanted` objects."""
    with archive.lock(spec, shared=True):
        manifest = read_manifest(archive.store, spec, day)
        partitions = (partition_of(spec, key) for key in manifest)
        files = side_by_side(
            archive.store,
            lambda partition: _copy_of(archive, partition, manifest[partition.key], folder),
            [
                partition
                for partition in partitions
                if partition and not partition.aside and wanted(partition)
            ],
        )
    return DaySummary().of(manifest).content_hash, files


def _copy_of(archive: Archive, partition: Partition, entry: Entry, folder: Path) -> Path:
    if (content := copies.find(entry.sha256)) is None:
        return fetch_verified(archive.store, partition, entry, folder)
    path = new_file(folder)
    path.write_bytes(content)
    return path


def fetch_registry(archive: Archive, spec: TableSpec, folder: Path) -> Path | None:
    """A verified copy of an undated table, or of its second copy. None if it has never had a row."""
    partition = Partition(spec, None)
    with archive.open_day(spec, None, deep=True) as archived:
        if partition not in archived.damaged:
            path = archived.fetch(partition) if partition in archived.entries else None
        elif (path := archived.second_copy()) is None:
            problem = archived.damaged[partition]
            raise DamageError(partition, f"{problem}, and so does its second copy. Restore it from a backup.")
        return path.rename(folder / path.name) if path else None


def read_instance_rows(archive: Archive) -> list[dict[str, Any]]:
    """Every archived version of every row of database_instance, oldest first."""
    with archive.scratch() as scratch:
        path = fetch_registry(archive, INSTANCES, scratch)
        rows = [row for table in parquet.read(path) for row in table.to_pylist()] if path else []
    return sorted(rows, key=lambda row: row["revision"])


def read_instances(archive: Archive) -> dict[int, list[InstanceVersion]]:
    """Each instance's versions, oldest first."""
    return _by_instance(
        InstanceVersion(
            id=row["id"],
            name=row["name"],
            engine=row["type"],
            created_at=_ordinary(row["created_at"]),
            enabled=row["collection_enabled"] is not False,
            deleted=row["is_deleted"],
            seen_at=row["seen_at"],
        )
        for row in read_instance_rows(archive)
    )


def _ordinary(moment: datetime | None) -> datetime:
    return moment if moment and moment.year in ORDINARY_YEARS else datetime.min


def _by_instance(versions: Iterable[InstanceVersion]) -> dict[int, list[InstanceVersion]]:
    grouped: dict[int, list[InstanceVersion]] = {}
    for version in versions:
        grouped.setdefault(version.id, []).append(version)
    for each in grouped.values():
        _replace_stand_ins(each)
    return grouped


def _replace_stand_ins(versions: list[InstanceVersion]) -> None:
    """A name or `created_at` that was odd for a while is taken from the version before, or else after."""
    forwards = list(pairwise(range(len(versions))))
    for known, place in [*forwards, *((later, earlier) for earlier, later in reversed(forwards))]:
        other = versions[known]
        if is_stand_in_name(versions[place].name) and (known > place or not is_stand_in_name(other.name)):
            versions[place] = replace(versions[place], name=other.name)
        if versions[place].created_at == datetime.min:
            versions[place] = replace(versions[place], created_at=other.created_at)
