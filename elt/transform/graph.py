"""The dbt project's models and tests: what each reads, and a hash of its logic."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from elt.archive.manifest import short_hash
from elt.specs import DATED
from elt.transform.models import TableDefinition

# The inputs that hold only the days being built, and the day before each.
_DAILY_INPUTS = {*(spec.name for spec in DATED), "coverage"}


@dataclass(frozen=True)
class Node:
    # Of its code, settings and macros, and of its ancestors'. Comments and descriptions are not in it.
    logic_hash: str
    # As dbt names it, such as table or incremental. A test has `test`.
    materialized: str
    replaces_days: bool
    parents: tuple[str, ...]
    # The tables of the `archive` schema that it reads itself.
    inputs: tuple[str, ...]
    # Its schema and name in the warehouse.
    relation: str


@dataclass(frozen=True)
class Graph:
    # By name, parents first. The user's own models are not in it.
    nodes: Mapping[str, Node]
    tables: tuple[TableDefinition, ...]
    # Whether the project says that no fact looks across instances.
    facts_are_per_instance: bool
    # Of the files that it was read from.
    files_hash: str

    @cached_property
    def hashes(self) -> dict[str, str]:
        """Each model's logic hash."""
        return {name: node.logic_hash for name, node in self.nodes.items() if node.materialized != "test"}

    @cached_property
    def logic_hash(self) -> str:
        return short_hash(sorted((name, node.logic_hash) for name, node in self.nodes.items()))

    @cached_property
    def incremental(self) -> frozenset[str]:
        return frozenset(name for name, node in self.nodes.items() if node.materialized == "incremental")

    @cached_property
    def facts(self) -> frozenset[str]:
        """The incremental models that read the archive's days or no other such model, and their ancestors."""
        readers = [
            name
            for name in self.incremental
            if self._inputs(self._reach([name], self.incremental)) & _DAILY_INPUTS
            or self._reach([name]) & self.incremental == {name}
        ]
        return self.incremental & self._reach(readers)

    @cached_property
    def rollups(self) -> frozenset[str]:
        """The other incremental models. They are built from the facts alone."""
        return self.incremental - self.facts

    @cached_property
    def stored_facts(self) -> dict[str, str]:
        """The logic hash of each fact whose days rest on archived rows alone, and so can be files."""
        return {
            name: self.hashes[name]
            for name in sorted(self.facts)
            if self._inputs(ancestors := self._reach([name])) <= {*_DAILY_INPUTS, "build_days"}
            and all(self.nodes[each].replaces_days for each in ancestors & self.incremental)
            and self.relation_of(name) == f"main.{name}"
        }

    def relation_of(self, model: str) -> str:
        """Also of a model that the project no longer has."""
        return self.nodes[model].relation if model in self.nodes else f"main.{model}"

    def with_ancestors(self, models: Collection[str]) -> list[str]:
        return sorted(self._reach(models))

    def selection(self, models: Collection[str], with_tests: bool = False) -> list[str]:
        """What dbt must run to build these incremental models, when the others are built already."""
        # The tests alone still need the views that the models read.
        others = self.incremental.difference(models)
        chosen = self._reach(models or self.incremental, others) - others
        if with_tests:
            chosen |= {
                name
                for name, node in self.nodes.items()
                if node.materialized == "test" and self._reach(node.parents, self.incremental, True) <= chosen
            }
        return sorted(chosen)

    def _reach(self, names: Iterable[str], stop_at: Collection[str] = (), skip_own: bool = False) -> set[str]:
        """These nodes and their ancestors, short of those in `stop_at`."""
        found = {name for name in names if not (skip_own and name in stop_at)}
        for name in reversed(list(self.nodes)):
            if name in found:
                found.update(each for each in self.nodes[name].parents if each not in stop_at)
        return found

    def _inputs(self, names: Iterable[str]) -> set[str]:
        return {each for name in names for each in self.nodes[name].inputs}
