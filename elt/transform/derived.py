"""Built facts as files in the storage. They are a cache: losing one costs time, never a row.

    derived/<model>/<logic hash>/dt=<day>/<instances>_<facts key>_<checksum>.parquet

A file is never changed. Two workers that build the same one write the same rows, and either file will do.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from elt.archive import parquet
from elt.archive.objects import new_file
from elt.errors import LakehouseError, first_line
from elt.sql import identifier, literal, read_parquet
from elt.storage.directory import DirectoryStore
from elt.storage.overlap import overlapped
from elt.storage.store import ConflictError, ErasableStore
from elt.transform.instance_edits import ALL_INSTANCES, InstanceRange

log = logging.getLogger(__name__)

FOLDER = "derived"
_KEY = re.compile(
    rf"{FOLDER}/(?P<model>[^/]+)/(?P<logic>[0-9a-f]{{16}})/dt=(?P<day>\d{{4}}-\d\d-\d\d)/"
    r"(?P<instances>(-?\d+|min)to(-?\d+|max))_(?P<facts>[0-9a-f]{16})_(?P<checksum>[0-9a-f]{16})\.parquet"
)
# Parquet would round or reshape these types, so they are stored as text.
_INEXACT = re.compile(r"HUGEINT|BIGNUM|INTERVAL|BIT\b|TIME WITH|UNION")

# A model and a day.
FactDay = tuple[str, date]


@dataclass(frozen=True)
class FactFile:
    key: str
    instances: InstanceRange
    checksum: str


@dataclass(frozen=True)
class StoredFacts:
    store: ErasableStore
    # Each model's logic hash, and each day's facts key. Files with others are not seen.
    models: Mapping[str, str]
    days: Mapping[date, str]

    def find(self, instances: InstanceRange = ALL_INSTANCES) -> dict[FactDay, list[FactFile]]:
        """The files of each fact and day that the storage has for exactly these instances."""
        if not self.days:
            return {}

        def keys(model: str) -> Iterable[str]:
            folder = f"{FOLDER}/{model}/{self.models[model]}"
            return self.store.tags(folder, after=f"{folder}/dt={min(self.days)}")

        listed = self._current(key for each in overlapped(keys, list(self.models)) for key in each)
        return {each: found for each, files in listed.items() if (found := _covering(files, instances))}

    def lacking(self, instances: InstanceRange = ALL_INSTANCES) -> dict[date, set[str]]:
        """The facts that are not stored, on the days that have any."""
        found = self.find(instances)
        by_day = {day: {model for model in self.models if (model, day) not in found} for day in self.days}
        return {day: models for day, models in by_day.items() if models}

    def load(
        self, con: DuckDBPyConnection, found: Mapping[FactDay, Sequence[FactFile]], scratch: Path
    ) -> list[FactDay]:
        """Replace these days in the warehouse's tables. Returns those whose files were all sound."""
        files = [file for each in found.values() for file in each]
        copies = dict(zip(files, overlapped(lambda file: self._fetch(file, scratch), files), strict=True))
        sound = sorted(each for each in found if all(copies[file] for file in found[each]))
        for model, chosen in _by_model(sound).items():
            paths = [path for day in chosen for file in found[model, day] if (path := copies[file])]
            con.execute(f"delete from main.{identifier(model)} where {_on(chosen)}")
            con.execute(f"insert into main.{identifier(model)} by name from {read_parquet(paths)}")
        return sound

    def save(
        self,
        con: DuckDBPyConnection,
        built: Iterable[FactDay],
        scratch: Path,
        instances: InstanceRange = ALL_INSTANCES,
    ) -> None:
        """Store these days of the warehouse's tables. A day without rows gets a file too."""
        uploads = []
        for model, chosen in _by_model(built).items():
            for day, path in _export(con, model, chosen, scratch, instances != ALL_INSTANCES).items():
                name = f"{instances}_{self.days[day]}_{parquet.sha256(path)[:16]}.parquet"
                uploads.append((f"{FOLDER}/{model}/{self.models[model]}/dt={day}/{name}", path))
        overlapped(lambda upload: self._write(*upload), uploads)

    def unused(self) -> list[str]:
        """Files of other logic or other data, and second copies."""
        keys = [key for key in self.store.tags(FOLDER) if _KEY.fullmatch(key)]
        # Where a day is not whole yet, a worker may be about to add the rest.
        used = (_covering(files, ALL_INSTANCES) or files for files in self._current(keys).values())
        return sorted(set(keys) - {file.key for files in used for file in files})

    def _current(self, keys: Iterable[str]) -> dict[FactDay, list[FactFile]]:
        days = {(str(day), key): day for day, key in self.days.items()}
        files = defaultdict(list)
        for found in filter(None, map(_KEY.fullmatch, sorted(keys))):
            day = days.get((found["day"], found["facts"]))
            if day and self.models.get(found["model"]) == found["logic"]:
                instances = InstanceRange.parse(found["instances"])
                files[found["model"], day].append(FactFile(found[0], instances, found["checksum"]))
        return files

    def _fetch(self, file: FactFile, scratch: Path) -> Path | None:
        path, tag = new_file(scratch), None
        with only_warning(f"{file.key} could not be read, so it is built again from the archive"):
            tag = self.store.fetch(file.key, path)
        if tag is None:
            return None
        if not parquet.sha256(path).startswith(file.checksum):
            log.warning("%s is damaged, so it is built again from the archive.", file.key)
            with only_warning("It could not be removed"):
                remove(self.store, [file.key])
            return None
        return path

    def _write(self, key: str, path: Path) -> None:
        # The name has the checksum, so another worker has written the same bytes.
        with suppress(ConflictError):
            self.store.write(key, path, None)


@contextmanager
def only_warning(what: str) -> Iterator[None]:
    """For work on the cache that a build can do without."""
    try:
        yield
    except (LakehouseError, OSError) as error:
        log.warning("%s: %s", what, first_line(error))


def remove(store: ErasableStore, keys: Collection[str]) -> None:
    """Takes only built facts, whatever it is given."""

    def remove_one(key: str) -> None:
        with suppress(FileNotFoundError):
            store.remove(key)

    keys = [key for key in keys if _KEY.fullmatch(key)]
    overlapped(remove_one, keys)
    if isinstance(store, DirectoryStore):
        for folder in sorted({each for key in keys for each in Path(key).parents[:3]}, reverse=True):
            with suppress(OSError):
                (store.root / folder).rmdir()


def _covering(files: Sequence[FactFile], wanted: InstanceRange) -> list[FactFile]:
    """Files that have each of these instances once, and no other. Empty if there are none such."""
    chains: dict[int, list[FactFile]] = {wanted.first: []}
    for file in sorted(files, key=lambda each: each.instances.first):
        if file.instances.first in chains:
            chains.setdefault(file.instances.last + 1, [*chains[file.instances.first], file])
    return chains.get(wanted.last + 1, [])


def _by_model(fact_days: Iterable[FactDay]) -> dict[str, list[date]]:
    grouped = defaultdict(list)
    for model, day in fact_days:
        grouped[model].append(day)
    return grouped


def _on(chosen: Collection[date]) -> str:
    listed = ", ".join(f"date '{day}'" for day in chosen)
    return f"dt between date '{min(chosen)}' and date '{max(chosen)}' and dt in ({listed})"


def _export(
    con: DuckDBPyConnection, model: str, chosen: Sequence[date], scratch: Path, is_partial: bool
) -> dict[date, Path]:
    table = f"main.{identifier(model)}"
    types = {name: type_ for name, type_, *_ in con.execute(f"describe {table}").fetchall()}
    if is_partial and "instance_id" not in types:
        # Its rows are the whole fleet's, so those of two groups cannot be put together.
        return {}
    columns = ", ".join(f"{_exact(identifier(name), types[name])} as {identifier(name)}" for name in types)
    paths = {day: new_file(scratch) for day in chosen}
    for day, path in paths.items():
        con.execute(
            f"copy (select {columns} from {table} where dt = date '{day}') to {literal(path)} "
            "(format parquet, compression zstd, compression_level 1)"
        )
    return paths


def _exact(column: str, type_: str) -> str:
    if type_ == "UHUGEINT":
        # DuckDB takes 200 times as long to write this type's digits directly.
        return f"{column}::bignum::varchar"
    return f"{column}::varchar" if _INEXACT.search(type_) else column
