"""Builds the admitted days that the warehouse lacks. New days, late rows and rebuilds are one path."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from elt import days
from elt.archive import parquet
from elt.archive.contents import (
    InstanceVersion,
    contents_of,
    day_content_hash,
    fetch_day,
    fetch_registry,
    read_instances,
)
from elt.archive.manifest import short_hash
from elt.archive.objects import Archive, DamageError
from elt.archive.origin import LakeIds, read_reuses
from elt.errors import TransientError
from elt.findings import rows as episode_rows
from elt.marks import Mark, read_marks
from elt.specs import DATED, UNDATED
from elt.transform import inputs, warehouse
from elt.transform.dbt_runner import Dbt, logic_hash, own_models_hashes, run_dbt
from elt.transform.inputs import Coverage, Target
from elt.transform.models import published_models
from elt.transform.registrations import Succession, successions
from elt.transform.warehouse import BuiltDay, State

log = logging.getLogger(__name__)

# Archived rows that one dbt invocation takes: few enough for its memory, enough to outweigh its start-up.
CHUNK_ROWS = 8_000_000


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
class Transform:
    archive: Archive
    dbt: Dbt
    admitted: Mapping[date, Admitted]
    # Raises StaleError if the day's coverage is not the admitted one.
    coverage: Callable[[date], Sequence[Coverage]]
    targets: Sequence[Target]
    # The history of findings as it was last published.
    episodes: Sequence[episode_rows.Row] = ()

    @cached_property
    def _instances(self) -> dict[int, list[InstanceVersion]]:
        return read_instances(self.archive)

    @cached_property
    def _lake_ids(self) -> LakeIds:
        return LakeIds(self._instances, read_reuses(self.archive.store))

    @cached_property
    def _marks(self) -> list[Mark]:
        return read_marks(self.archive.store)

    @cached_property
    def _successions(self) -> list[Succession]:
        return successions(each for versions in self._instances.values() for each in versions)

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> list[date]:
        """Returns the days that were built or taken out."""
        state = self.state
        todo = sorted(day for day in {*self.admitted, *state.days} if not self._is_current(state, day))
        with self.archive.scratch() as scratch:
            found = {spec.name: fetch_registry(self.archive, spec, scratch) for spec in UNDATED}
            registries = {name: [path] for name, path in found.items() if path}
            checksums = (parquet.sha256(path) for [path] in registries.values())
            marts = short_hash(
                [
                    *checksums,
                    *self.targets,
                    *self._lake_ids.reuses,
                    *own_models_hashes(self.dbt),
                    *self._marks,
                ]
            )
            knows_episodes = episode_rows.rows_hash(self.episodes) in state.episode_hashes
            if not todo and state.marts_build_key == marts and knows_episodes:
                return []
            published = {*state.days.keys() - set(todo), *filter(self._usable, todo)}
            chunks = list(self._chunks(todo))
            for done, chunk in enumerate(chunks):
                progress(done, len(chunks))
                self._build(state, chunk, sorted(published), registries, marts if chunk is chunks[-1] else "")
            progress(len(chunks), len(chunks))
        return todo

    @cached_property
    def state(self) -> State:
        """What the warehouse holds. `run` keeps it up to date."""
        state, logic = warehouse.read_state(self.dbt), logic_hash(self.dbt)
        if state and state.logic_hash == logic:
            return state
        if state:
            log.info("The dbt project has changed, so all history is built again")
        warehouse.discard(self.dbt)
        return State(logic)

    def _usable(self, day: date) -> bool:
        return day in self.admitted and not self.admitted[day].frozen

    def _key(self, state: State, day: date, day_before: str) -> str:
        """A hash of everything that the day's facts are built from."""
        continued = [each for each in self._successions if each.first_day <= day]
        return short_hash(
            [
                state.logic_hash,
                self.admitted[day].content_hash,
                self._samples_key(day),
                day_before,
                *continued,
            ]
        )

    def _samples_key(self, day: date) -> str:
        """A key for what the next day's build reads of this day. Empty if it reads nothing."""
        if not self._usable(day):
            return ""
        admitted = self.admitted[day]
        edits = [*sorted(admitted.held_instances), *sorted(self._lake_ids.on(day).items())]
        return admitted.samples_and_coverage_hash + "".join(f" {edit}" for edit in edits)

    def _is_current(self, state: State, day: date) -> bool:
        if day not in self.admitted:
            return False
        if day not in state.days:
            return not self._usable(day)
        if self.admitted[day].frozen:
            return bool(state.days[day].build_key)
        # A day's first interval starts on the day before. If that is frozen now, keep the build that has it.
        before = day - days.DAY
        options = {self._samples_key(before)}
        if before in self.admitted and self.admitted[before].frozen and before in state.days:
            options.add(state.days[before].samples_key)
        return state.days[day].build_key in {self._key(state, day, each) for each in options}

    def _chunks(self, todo: Sequence[date]) -> Iterator[list[date]]:
        """Split the days into dbt invocations. There is always one, since the marts may need building."""
        chunk: list[date] = []
        rows = 0
        for day in todo:
            more = self.admitted[day].rows if self._usable(day) else 0
            if chunk and rows + more > CHUNK_ROWS:
                yield chunk
                chunk, rows = [], 0
            chunk.append(day)
            rows += more
        yield chunk

    def _build(
        self,
        state: State,
        chunk: Sequence[date],
        published: Sequence[date],
        registries: Mapping[str, Sequence[Path]],
        marts: str,
    ) -> None:
        own = {day for day in chunk if self._usable(day)}
        before = {day - days.DAY for day in own if self._usable(day - days.DAY)} - own
        with self.archive.scratch() as scratch, ExitStack() as stack:
            files = {**registries, **self._fetch(own, before, scratch)}
            coverage = [row for day in sorted(own | before) for row in self.coverage(day)]
            state.marts_build_key = ""
            state.days |= dict.fromkeys(chunk, BuiltDay())
            # It stays open, so that dbt shares its database and need not open the file again.
            con = stack.enter_context(warehouse.connect(self.dbt))
            warehouse.write_state(con, state)
            held = {day: self.admitted[day].held_instances for day in own | before}
            inputs.load(con, files, chunk, published, coverage, self.targets, held, self._lake_ids)
            inputs.insert_episodes(con, self.episodes)
            inputs.insert_marks(con, self._marks)
            run_dbt(
                self.dbt, ["build"] if marts else ["build", "--select", "+config.materialized:incremental"]
            )
            for day in chunk:
                if day in own:
                    state.days[day] = self._built(state, day)
                else:
                    del state.days[day]
            state.marts_build_key, state.tables = marts, published_models(self.dbt)
            has_history = marts and state.has_table(episode_rows.HISTORY)
            versions = (self.episodes, episode_rows.read_rows(con) if has_history else self.episodes)
            state.episode_hashes = [episode_rows.rows_hash(rows) for rows in versions]
            warehouse.write_state(con, state)

    def _built(self, state: State, day: date) -> BuiltDay:
        admitted, key = self.admitted[day], self._key(state, day, self._samples_key(day - days.DAY))
        return BuiltDay(admitted.content_hash, key, self._samples_key(day), admitted.rows)

    def _fetch(self, own: set[date], before: set[date], folder: Path) -> dict[str, list[Path]]:
        files: dict[str, list[Path]] = defaultdict(list)
        # The gate has just brought the indexes up to date, unless one was lost or set back since.
        indexes = self.archive.stored_indexes()
        if any(
            day_content_hash(contents_of(indexes, day)) != self.admitted[day].content_hash
            for day in own | before
        ):
            indexes = self.archive.indexes()
        for day in sorted(own | before):
            contents = {}
            for spec in DATED:
                content = indexes[spec.name].day(day).content_hash
                if content and (day in own or spec.counters):
                    try:
                        content, paths = fetch_day(self.archive, spec, day, folder)
                    except DamageError as error:
                        raise StaleError(day) from error
                    files[spec.name] += paths
                if content:
                    contents[spec.name] = content
            if day_content_hash(contents) != self.admitted[day].content_hash:
                raise StaleError(day)
        return files
