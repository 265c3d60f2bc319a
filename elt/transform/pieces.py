"""Cuts the facts that the storage lacks into pieces of work, which any worker can build."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import pairwise
from math import ceil

from elt import days
from elt.storage.locks import file_lock
from elt.storage.store import ErasableStore
from elt.transform import build, inputs, progress, warehouse
from elt.transform.admitted import AdmittedDays
from elt.transform.backlog import runs
from elt.transform.dbt_runner import Dbt, pinned, run_dbt
from elt.transform.derived import StoredFacts
from elt.transform.graph import Graph
from elt.transform.instance_edits import ALL_INSTANCES, InstanceRange
from elt.transform.project import cached_graph, read_graph

# Below the home. dbt keeps its parse cache there, and the warehouse lasts for one piece.
FOLDER = "dbt/piece"
# Airflow maps a task over at most 1,024 values.
MAX_PIECES = 1000


@dataclass(frozen=True)
class Piece:
    days: tuple[date, ...]
    instances: InstanceRange = ALL_INSTANCES

    @property
    def name(self) -> str:
        group = "" if self.instances == ALL_INSTANCES else f", instances {self.instances.in_words}"
        return days.describe(self.days) + group


@dataclass(frozen=True)
class Pieces:
    """It leaves the home's own warehouse alone, and so needs no lock on the lake."""

    admitted: AdmittedDays
    dbt: Dbt
    store: ErasableStore

    def plan(self, rows: int) -> list[Piece]:
        """Pieces of about this many archived rows, or larger ones if there would be too many.

        There are none if one would do. The transform builds whatever no piece has.
        """
        if sum(each.rows for each in self.admitted.by_day.values()) <= rows:
            return []
        stored = self.stored()
        lacking = sorted(stored.lacking())
        while len(pieces := list(self._cut(lacking, rows))) > MAX_PIECES:
            rows += max(rows // 4, 1)
        if len(pieces) < 2:
            return []
        progress.note(stored)
        return pieces

    def build(self, piece: Piece) -> list[date]:
        """Returns the days that it built. Raises StaleError if one is no longer as the gate admitted it."""
        graph = self._graph
        with self._workspace() as dbt:
            stored = self.stored(piece.days)
            # A day may have been stored whole since the piece was planned.
            lacking = stored.lacking(piece.instances)
            todo = sorted(lacking.keys() & stored.lacking().keys())
            for run in runs(todo, self._rows, build.CHUNK_ROWS):
                models = graph.with_ancestors({model for day in run for model in lacking[day]})
                with self.admitted.archive.scratch() as scratch, warehouse.connect(dbt) as con:
                    read, ids = self.admitted.fetch(run, scratch, piece.instances), self.admitted.lake_ids
                    inputs.load(con, read.files, run, (), read.coverage, (), read.held, ids, piece.instances)
                    run_dbt(dbt, ["run", "--select", *models])
                    built = [(model, day) for day in run for model in lacking[day]]
                    stored.save(con, built, scratch, piece.instances)
        return todo

    def stored(self, among: Sequence[date] | None = None) -> StoredFacts:
        return StoredFacts(self.store, self._graph.stored_facts, self.admitted.facts_keys(among))

    @cached_property
    def _graph(self) -> Graph:
        if graph := cached_graph(self._pinned) or cached_graph(self._apart):
            return graph
        with self._workspace() as dbt:
            return read_graph(dbt)

    @cached_property
    def _pinned(self) -> Dbt:
        return pinned(self.dbt)

    @property
    def _apart(self) -> Dbt:
        return replace(self._pinned, workdir=self.dbt.workdir / FOLDER, own_models=None)

    @contextmanager
    def _workspace(self) -> Iterator[Dbt]:
        with file_lock(self.dbt.workdir / "locks" / "piece", "this home's place for a piece of work"):
            warehouse.discard(self._apart)
            try:
                yield self._apart
            finally:
                warehouse.discard(self._apart)

    def _rows(self, day: date) -> int:
        return self.admitted.by_day[day].rows

    def _cut(self, lacking: Sequence[date], limit: int) -> Iterator[Piece]:
        for run in runs(lacking, self._rows, limit):
            count = ceil(self._rows(run[0]) / limit)
            if count > 1 and self._graph.facts_are_per_instance:
                yield from (Piece(run, group) for group in self._groups(run[0], count))
            else:
                yield Piece(run)

    def _groups(self, day: date, count: int) -> list[InstanceRange]:
        """Ranges that leave out no id, with about as many of the day's rows in each."""
        rows = Counter[int]()
        for each in self.admitted.coverage(day):
            rows[each.instance_id] += each.archived_rows
        starts, before, total = {0: ALL_INSTANCES.first}, 0, rows.total()
        for instance in sorted(+rows):
            starts.setdefault(before * count // total, instance)
            before += rows[instance]
        bounds = [*starts.values(), ALL_INSTANCES.last + 1]
        return [InstanceRange(first, after - 1) for first, after in pairwise(bounds)]
