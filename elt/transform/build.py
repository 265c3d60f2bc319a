"""Brings the warehouse level with the admitted days and the dbt project.

New days, late rows, changed models and rebuilds are one path. Facts come first, from the storage or else from
the archive, then the rollups, and last the marts. After each step the warehouse notes what is left.
"""

import gc
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from duckdb import DuckDBPyConnection

from elt.archive import parquet
from elt.archive.contents import fetch_registry
from elt.archive.manifest import short_hash
from elt.archive.objects import Archive
from elt.findings import rows as episode_rows
from elt.marks import Mark, read_marks
from elt.specs import UNDATED
from elt.sql import identifier
from elt.storage.store import ErasableStore
from elt.transform import inputs, kept_days, warehouse
from elt.transform import progress as notes
from elt.transform.admitted import Admitted, AdmittedDays, StaleError
from elt.transform.backlog import TESTS, Backlog, Batch, runs
from elt.transform.dbt_runner import Dbt, own_models_hashes, pinned, run_dbt
from elt.transform.derived import FactDay, FactFile, StoredFacts, only_warning
from elt.transform.inputs import Coverage, Target
from elt.transform.models import published_models
from elt.transform.project import read_graph
from elt.transform.warehouse import BuiltDay, State

__all__ = ["CHUNK_ROWS", "Admitted", "StaleError", "Transform"]


# Archived rows that one dbt invocation takes: few enough for its memory, enough to outweigh its start-up.
CHUNK_ROWS = 8_000_000
# Rollups only add facts up, so one invocation takes this many times as many rows of those.
_ROLLUP_FACTOR = 3
# Stored facts are loaded this many days at a time, which bounds the scratch space.
_DAYS_A_LOAD = 16
# By default, dbt would take or leave a model's tests along with the model.
_AS_NAMED = ("--indirect-selection", "empty")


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
    # Where built facts are kept. Without one, they are only in the warehouse.
    facts_store: ErasableStore | None = None
    # The days of which `run` has taken facts from the storage, and those of which it has computed some.
    fetched_days: set[date] = field(default_factory=set, init=False)
    computed_days: set[date] = field(default_factory=set, init=False)

    @cached_property
    def state(self) -> State:
        """What the warehouse holds. `run` keeps it up to date."""
        state = warehouse.read_state(self.dbt)
        if state and state.models:
            return state
        warehouse.discard(self.dbt)
        return State("")

    def run(self, progress: Callable[[int, int], None] = lambda done, total: None) -> list[date]:
        """Returns the days that were built or taken out."""
        admitted = AdmittedDays(self.archive, self.admitted, self.coverage)
        dbt = pinned(self.dbt)
        backlog = Backlog(self.state, read_graph(dbt), admitted)
        with self.archive.scratch() as scratch:
            found = {spec.name: fetch_registry(self.archive, spec, scratch) for spec in UNDATED}
            registries = {name: [path] for name, path in found.items() if path}
            changed = _Build(self, dbt, backlog, registries, read_marks(self.archive.store)).run(progress)
        if self.facts_store:
            notes.finish(self.facts_store)
        return changed


class _Build:
    def __init__(
        self,
        given: Transform,
        dbt: Dbt,
        backlog: Backlog,
        registries: Mapping[str, Sequence[Path]],
        marks: list[Mark],
    ) -> None:
        self.given, self.backlog, self.registries, self.marks = given, backlog, registries, marks
        self.state, self.graph, self.admitted = backlog.state, backlog.graph, backlog.admitted
        self.dbt = dbt
        self.after_facts = self.graph.rollups | {TESTS}
        # The incremental models that have a table in the warehouse.
        self.tables: set[str] = set()
        self.marts_key = short_hash(
            [
                self.graph.logic_hash,
                *sorted(table.name for table in self.graph.tables),
                *(parquet.sha256(path) for [path] in registries.values()),
                *given.targets,
                *self.admitted.lake_ids.reuses,
                *own_models_hashes(self.dbt),
                *marks,
            ]
        )

    def run(self, progress: Callable[[int, int], None]) -> list[date]:
        state, outdated = self.state, self.backlog.take_changes()
        kept, kept_files = self._find_kept_days()
        changed = sorted({*self.backlog.days_of(self.graph.incremental), *kept})
        knows_episodes = episode_rows.rows_hash(self.given.episodes) in state.episode_hashes
        if not changed and state.marts_build_key == self.marts_key and knows_episodes:
            self._renew_descriptions()
            return []
        state.marts_build_key = ""
        with warehouse.connect(self.dbt) as con:
            con.begin()
            warehouse.drop(con, set(map(self.graph.relation_of, outdated)))
            warehouse.write_state(con, state)
            con.commit()
            self._note_tables(con)
        self._load_kept_days(kept, kept_files)
        self._load_stored_facts()
        self._build(progress)
        return changed

    def _renew_descriptions(self) -> None:
        described = {table.name: table for table in self.graph.tables}
        tables = [described.get(table.name, table) for table in self.state.tables]
        if tables != self.state.tables:
            self.state.tables = tables
            with warehouse.connect(self.dbt) as con:
                warehouse.write_state(con, self.state)

    def _stored(self, chosen: Collection[date] | None = None) -> StoredFacts | None:
        if (store := self.given.facts_store) is None:
            return None
        return StoredFacts(store, self.graph.stored_facts, self.admitted.facts_keys(chosen))

    def _find_kept_days(self) -> tuple[dict[date, BuiltDay], dict[FactDay, list[FactFile]]]:
        """Those that differ in the warehouse and are whole in the storage, and their files."""
        store, own, models = self.given.facts_store, self.state.days, self.graph.stored_facts
        if store and self.graph.facts == models.keys():
            with only_warning("The facts of the held days could not be listed"):
                behind = self.backlog.days_of(models)
                wanted = {
                    day: built
                    for day, built in kept_days.read(store, self.admitted, own).items()
                    if own.get(day) != built or day in behind
                }
                files = StoredFacts(store, models, {day: wanted[day].facts_key for day in wanted}).find()
                return {day: wanted[day] for day in wanted if all((m, day) in files for m in models)}, files
        return {}, {}

    def _load_kept_days(self, kept: Mapping[date, BuiltDay], found: Mapping[FactDay, list[FactFile]]) -> None:
        """All of a day's facts or none, since the others could not be computed to match."""
        if not (kept and (stored := self._stored(()))):
            return
        self._create_tables(self.graph.facts)
        for day, built in kept.items():
            files = {(model, day): found[model, day] for model in stored.models}
            with self.given.archive.scratch() as scratch, warehouse.connect(self.dbt) as con:
                con.begin()
                if len(stored.load(con, files, scratch)) < len(files):
                    con.rollback()
                    continue
                self.backlog.take_facts(day, built)
                self.given.fetched_days.add(day)
                warehouse.write_state(con, self.state)
                con.commit()

    def _create_tables(self, facts: Collection[str]) -> None:
        if absent := self.graph.facts.intersection(self.graph.with_ancestors(facts)) - self.tables:
            # dbt creates them, so that they have its types and constraints.
            self._build_batch(Batch(absent))

    def _load_stored_facts(self) -> None:
        if not (stored := self._stored(self.backlog.days_of(self.graph.facts))):
            return
        found = {}
        with only_warning("The stored facts could not be listed"):
            found = {each: files for each, files in stored.find().items() if self.backlog.is_behind(*each)}
        self._create_tables({model for model, _ in found})
        for run in runs(sorted({day for _, day in found}), lambda day: 1, _DAYS_A_LOAD):
            with self.given.archive.scratch() as scratch, warehouse.connect(self.dbt) as con:
                con.begin()
                files = {each: found[each] for each in found if each[1] in run}
                for model, day in stored.load(con, files, scratch):
                    self.backlog.finish([model], [day])
                    self.given.fetched_days.add(day)
                warehouse.write_state(con, self.state)
                con.commit()

    def _build(self, progress: Callable[[int, int], None]) -> None:
        backlog, graph = self.backlog, self.graph
        facts = backlog.batches(graph.facts, self._archived_rows, CHUNK_ROWS)
        if len(facts) == 1 and backlog.lacks_only(self.after_facts, facts[0].days):
            # The usual day: dbt starts once.
            progress(0, 1)
            self._build_with_marts(facts[0])
            progress(1, 1)
            return
        if len(facts) > 1:
            self._note_progress()
        for done, batch in enumerate(facts):
            progress(done, len(facts) + 1)
            self._build_batch(batch)
        rollups = backlog.batches(
            self.after_facts, self._fact_rows().__getitem__, _ROLLUP_FACTOR * CHUNK_ROWS
        )
        # Every rollup runs with the marts, since some also read the marks or the registry.
        last = rollups.pop() if rollups and rollups[-1].models == self.after_facts else Batch()
        total = len(facts) + len(rollups) + 1
        for done, batch in enumerate(rollups, len(facts)):
            progress(done, total)
            self._note_progress(len(backlog.days_of(self.after_facts)))
            self._build_batch(batch, with_tests=True)
        self._build_with_marts(Batch(days=last.days))
        progress(total, total)

    def _build_batch(self, batch: Batch, with_tests: bool = False) -> None:
        if not (names := self.graph.selection(batch.models - {TESTS}, with_tests)):
            self.backlog.finish(batch.models, batch.days)
            return
        with self._after_dbt(batch, ["build", *_AS_NAMED, "--select", *names]) as con:
            self._finish(con, batch)
        # More invocations follow, and each leaves its whole manifest behind in reference cycles.
        gc.collect()

    def _build_with_marts(self, facts: Batch) -> None:
        """One invocation for these facts, and on their days for the rollups, the marts and every test."""
        state, episodes = self.state, self.given.episodes
        built = (self.graph.facts & self.tables) - facts.models
        with self._after_dbt(
            facts, ["build", *_AS_NAMED, "--exclude", *sorted(built)] if built else ["build"]
        ) as con:
            state.marts_build_key, state.tables = self.marts_key, published_models(self.dbt)
            left = episode_rows.read_rows(con) if state.has_table(episode_rows.HISTORY) else episodes
            state.episode_hashes = [episode_rows.rows_hash(rows) for rows in (episodes, left)]
            self._finish(con, Batch(facts.models | self.after_facts, facts.days))

    @contextmanager
    def _after_dbt(self, batch: Batch, args: Sequence[str]) -> Iterator[DuckDBPyConnection]:
        """Runs dbt on the batch's days, and yields the warehouse."""
        given, ids = self.given, self.admitted.lake_ids
        # It stays open, so that dbt shares its database and need not open the file again.
        with given.archive.scratch() as scratch, warehouse.connect(self.dbt) as con:
            read = self.admitted.fetch(batch.days if batch.models & self.graph.facts else (), scratch)
            files, published = {**self.registries, **read.files}, sorted(self.state.days)
            inputs.load(con, files, batch.days, published, read.coverage, given.targets, read.held, ids)
            inputs.insert_episodes(con, given.episodes)
            inputs.insert_marks(con, self.marks)
            run_dbt(self.dbt, args)
            self._note_tables(con)
            yield con

    def _finish(self, con: DuckDBPyConnection, batch: Batch) -> None:
        if batch.models & self.graph.facts:
            self.given.computed_days.update(filter(self.admitted.can_build, batch.days))
        facts = batch.models & self.graph.stored_facts.keys()
        if facts and (stored := self._stored(batch.days)):
            with self.given.archive.scratch() as scratch, only_warning("The facts could not be stored"):
                stored.save(con, [(name, day) for name in facts for day in stored.days], scratch)
        self.backlog.finish(batch.models, batch.days)
        warehouse.write_state(con, self.state)

    def _note_tables(self, con: DuckDBPyConnection) -> None:
        present = warehouse.relations(con)
        self.tables = {name for name in self.graph.incremental if self.graph.relation_of(name) in present}

    def _note_progress(self, rollup_days_left: int | None = None) -> None:
        if stored := self._stored():
            notes.note(stored, rollup_days_left)

    def _archived_rows(self, day: date) -> int:
        return self.admitted.by_day[day].rows if self.admitted.can_build(day) else 0

    def _fact_rows(self) -> Counter[date]:
        rows = Counter[date]()
        if len(self.backlog.days_of(self.after_facts)) > 1:
            with warehouse.connect(self.dbt) as con:
                for name in self.graph.stored_facts:
                    counts = f"select dt, count(*) from main.{identifier(name)} group by dt"
                    rows.update(dict(con.execute(counts).fetchall()))
        return rows
