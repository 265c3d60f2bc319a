"""The days that the gate let through: what each is built from, and how it is handed to dbt."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from elt import days
from elt.archive.contents import (
    Indexes,
    InstanceVersion,
    contents_of,
    day_content_hash,
    fetch_day,
    read_instances,
)
from elt.archive.manifest import short_hash
from elt.archive.objects import Archive, DamageError
from elt.archive.origin import LakeIds, read_reuses
from elt.errors import TransientError
from elt.specs import DATED, TableSpec
from elt.storage.overlap import overlapped
from elt.transform.inputs import Coverage
from elt.transform.instance_edits import ALL_INSTANCES, InstanceRange
from elt.transform.registrations import Succession, successions
from elt.transform.warehouse import BuiltDay


@dataclass(frozen=True)
class Admitted:
    """A day as the gate let it through."""

    content_hash: str
    # The next day's build reads this day's samples and coverage, and so depends on them.
    samples_and_coverage_hash: str
    rows: int
    # The gate holds it now. What was built while it was admitted stays, and it is not built again.
    frozen: bool = False
    # The source ids of the instances whose rows an operator has taken out of this day.
    held_instances: frozenset[int] = frozenset()


class StaleError(TransientError):
    """The archive's day is no longer what the gate admitted."""

    def __init__(self, day: date) -> None:
        super().__init__(f"{day} changed while it was being built. Run again.")
        self.day = day


@dataclass(frozen=True)
class DayInputs:
    """Verified copies of some days' objects, and of what their facts need of the day before each."""

    files: Mapping[str, Sequence[Path]]
    coverage: Sequence[Coverage]
    held: Mapping[date, Collection[int]]


@dataclass(frozen=True)
class AdmittedDays:
    archive: Archive
    by_day: Mapping[date, Admitted]
    # Raises StaleError if the day's coverage is not the admitted one.
    coverage: Callable[[date], Sequence[Coverage]]

    @cached_property
    def lake_ids(self) -> LakeIds:
        return LakeIds(self._instances, read_reuses(self.archive.store))

    def can_build(self, day: date) -> bool:
        return day in self.by_day and not self.by_day[day].frozen

    def facts_keys(self, among: Collection[date] | None = None) -> dict[date, str]:
        """For each day that can be built, a hash of all the data that its facts are built from."""
        chosen = sorted(filter(self.can_build, self.by_day if among is None else among))
        return {day: self._facts_key(day, self.samples_key(day - days.DAY)) for day in chosen}

    def as_built(self, day: date, day_before: str) -> BuiltDay:
        """The warehouse's note of this day, if it is built on a day before that has this samples key."""
        admitted, facts_key = self.by_day[day], self._facts_key(day, day_before)
        # The rollups also read the registry.
        build_key = short_hash([facts_key, *(each for each in self._successions if each.first_day <= day)])
        return BuiltDay(admitted.content_hash, build_key, self.samples_key(day), admitted.rows, facts_key)

    def samples_key(self, day: date) -> str:
        """A key for what the next day's build reads of this day. Empty if it reads nothing."""
        if not self.can_build(day):
            return ""
        admitted = self.by_day[day]
        edits = [*sorted(admitted.held_instances), *sorted(self.lake_ids.on(day).items())]
        return admitted.samples_and_coverage_hash + "".join(f" {edit}" for edit in edits)

    def fetch(
        self, chosen: Collection[date], folder: Path, instances: InstanceRange = ALL_INSTANCES
    ) -> DayInputs:
        own = set(filter(self.can_build, chosen))
        read = sorted(own | set(filter(self.can_build, (day - days.DAY for day in own))))
        indexes = self._indexes(read) if read else {}
        wanted = [
            (day, spec)
            for day in read
            for spec in DATED
            if indexes[spec.name].day(day).content_hash and (day in own or spec.counters)
        ]

        def download(table_day: tuple[date, TableSpec]) -> list[Path]:
            day, spec = table_day
            try:
                content, paths = fetch_day(
                    self.archive, spec, day, folder, lambda each: instances.may_hold(each.instance_id)
                )
            except DamageError as error:
                raise StaleError(day) from error
            if content != indexes[spec.name].day(day).content_hash:
                raise StaleError(day)
            return paths

        files: dict[str, list[Path]] = defaultdict(list)
        for (_, spec), paths in zip(wanted, overlapped(download, wanted), strict=True):
            files[spec.name] += paths
        coverage = [
            row
            for rows in overlapped(self.coverage, read)
            for row in rows
            if instances.may_hold(row.instance_id)
        ]
        return DayInputs(files, coverage, {day: self.by_day[day].held_instances for day in read})

    def _indexes(self, read: Sequence[date]) -> Indexes:
        # The gate has just brought the indexes up to date, unless one was lost or set back since.
        for find in (self.archive.stored_indexes, self.archive.indexes):
            indexes = find()
            stale = [
                day
                for day in read
                if day_content_hash(contents_of(indexes, day)) != self.by_day[day].content_hash
            ]
            if not stale:
                return indexes
        raise StaleError(stale[0])

    def _facts_key(self, day: date, day_before: str) -> str:
        return short_hash([self.by_day[day].content_hash, self.samples_key(day), day_before])

    @cached_property
    def _instances(self) -> dict[int, list[InstanceVersion]]:
        return read_instances(self.archive)

    @cached_property
    def _successions(self) -> list[Succession]:
        return successions(each for versions in self._instances.values() for each in versions)
