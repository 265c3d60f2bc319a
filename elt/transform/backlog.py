"""What a warehouse still has to build: which models, for which days."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date

from elt import days
from elt.transform.admitted import AdmittedDays
from elt.transform.graph import Graph
from elt.transform.warehouse import BuiltDay, State

log = logging.getLogger(__name__)

# Stands among the models for the data tests, which a day must pass after any model has built it.
TESTS = "(tests)"


@dataclass(frozen=True)
class Batch:
    """Incremental models, and the days that one dbt invocation builds them for."""

    models: frozenset[str] = frozenset()
    days: tuple[date, ...] = ()


@dataclass(frozen=True)
class Backlog:
    state: State
    graph: Graph
    admitted: AdmittedDays

    def take_changes(self) -> set[str]:
        """Note in the state what new logic and new data call for. Returns the models whose tables must go."""
        state, hashes = self.state, self.graph.hashes
        changed = {name for name in {*hashes, *state.models} if hashes.get(name) != state.models.get(name)}
        if state.models and changed:
            log.info("These models have changed, and are built again: %s", ", ".join(sorted(changed)))
        for name in changed:
            state.behind.pop(name, None)
        state.logic_hash, state.models = self.graph.logic_hash, dict(hashes)
        self._add(changed & self.graph.incremental, state.days)
        # In order: whether a day is current depends on what is left of the one before.
        unfinished = set(self.days_of(self.graph.facts))
        for day in sorted({*self.admitted.by_day, *state.days}):
            if not self._is_current(day, day in unfinished):
                self._renew(day)
        return changed

    def days_of(self, models: Iterable[str]) -> list[date]:
        return sorted({day for name in models for day in self.state.behind.get(name, ())})

    def is_behind(self, model: str, day: date) -> bool:
        return day in self.state.behind.get(model, ())

    def lacks_only(self, models: Iterable[str], chosen: Collection[date]) -> bool:
        """Whether each of the models is behind on these days, and on no other."""
        return all(self.state.behind.get(name) == set(chosen) for name in models)

    def finish(self, models: Iterable[str], done: Collection[date]) -> None:
        for name in models:
            if left := self.state.behind.pop(name, set()).difference(done):
                self.state.behind[name] = left

    def take_facts(self, day: date, built: BuiltDay) -> None:
        """Note that every fact now has the day as another build made it."""
        self.state.days[day] = built
        self._add(self.graph.incremental, [day])
        self.finish(self.graph.facts, [day])

    def batches(self, models: Collection[str], rows: Callable[[date], int], limit: int) -> list[Batch]:
        """Days that lack the same models go together, up to `limit` rows. Those that lack most come last."""
        grouped = defaultdict(list)
        for day in self.days_of(models):
            grouped[frozenset(name for name in models if self.is_behind(name, day))].append(day)
        return [
            Batch(lacked, run)
            for lacked in sorted(grouped, key=len)
            for run in runs(grouped[lacked], rows, limit)
        ]

    def _add(self, models: Collection[str], chosen: Collection[date]) -> None:
        for name in (*models, TESTS) if models and chosen else ():
            self.state.behind.setdefault(name, set()).update(chosen)

    def _is_current(self, day: date, is_unfinished: bool) -> bool:
        built, admitted = self.state.days, self.admitted.by_day
        if day not in admitted:
            return False
        if day not in built:
            return admitted[day].frozen
        if admitted[day].frozen:
            return not is_unfinished
        # A day's first interval starts on the day before. If that is frozen now, keep the build that has it.
        before = day - days.DAY
        options = {self.admitted.samples_key(before)}
        if before in admitted and admitted[before].frozen and before in built and not is_unfinished:
            options.add(built[before].samples_key)
        return built[day].build_key in {self.admitted.as_built(day, each).build_key for each in options}

    def _renew(self, day: date) -> None:
        """Every model builds the day again, or takes it out."""
        self._add(self.graph.incremental, [day])
        self.state.days.pop(day, None)
        if self.admitted.can_build(day):
            self.state.days[day] = self.admitted.as_built(day, self.admitted.samples_key(day - days.DAY))


def runs(chosen: Iterable[date], rows: Callable[[date], int], limit: int) -> Iterator[tuple[date, ...]]:
    """The days in order, in runs of at most `limit` rows. A larger day is a run of its own."""
    run: list[date] = []
    total = 0
    for day in chosen:
        if run and total + rows(day) > limit:
            yield tuple(run)
            run, total = [], 0
        run.append(day)
        total += rows(day)
    if run:
        yield tuple(run)
