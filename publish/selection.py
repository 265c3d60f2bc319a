"""Which instances a command is about: a choice by name, engine and DBTower's labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from elt.errors import LakehouseError, UsageError
from elt.names import unknown_name

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Each filter, with its column of dim_instance.
COLUMNS = {
    "instance": "instance_name",
    "engine": "engine",
    "team": "team_label",
    "environment": "environment",
    "region": "region",
    "cluster": "cluster_label",
}
# As the value of a label's filter, this chooses the instances without that label.
NO_LABEL = "none"
_ENGINES = {
    "MYSQL": ("mysql",),
    "POSTGRESQL": ("postgresql", "postgres", "pg"),
    "MSSQL": ("mssql", "sqlserver"),
    "MONGODB": ("mongodb", "mongo"),
    "ORACLE": ("oracle",),
}


@dataclass(frozen=True)
class Instance:
    """A row of dim_instance, with the labels of its latest registration."""

    id: int
    latest_id: int
    is_retired: bool
    # By the names of the filters.
    values: Mapping[str, str | None]

    @property
    def name(self) -> str:
        return self.values["instance"] or ""


@dataclass(frozen=True)
class Chosen:
    """What a selection matches in one lake. A re-registered instance is here once for each id."""

    instances: tuple[Instance, ...]
    # The filters that were given, with their values as the lake spells them. None stands for no label.
    values: Mapping[str, tuple[str | None, ...]]

    @property
    def ids(self) -> list[int]:
        return [instance.id for instance in self.instances]

    def condition(self, column: str = "instance_id") -> str:
        """SQL that keeps these instances' rows. It lists their ids, so that it reaches the scan."""
        if not self.values:
            return "true"
        return f"{column} in ({', '.join(map(str, self.ids))})" if self.instances else "false"

    def __str__(self) -> str:
        """As in "team payments or search, engine MYSQL". Empty for the whole fleet."""
        return ", ".join(
            f"{name} {' or '.join(value or NO_LABEL for value in values)}"
            for name, values in self.values.items()
        )


@dataclass(frozen=True)
class Selection:
    """An instance must match every filter that is given, and any one of that filter's values."""

    instance: tuple[str, ...] = ()
    engine: tuple[str, ...] = ()
    team: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    region: tuple[str, ...] = ()
    cluster: tuple[str, ...] = ()

    @classmethod
    def of(cls, **given: str | Sequence[str] | None) -> "Selection":
        """From the options as typed. Raises UsageError for an empty value or an unknown engine."""
        lists = {name: [each] if isinstance(each, str) else each or () for name, each in given.items()}
        for name, values in lists.items():
            if not all(value.strip() for value in values):
                raise UsageError(f"--{name} is empty. Give a name, or leave the option out.")
        lists["engine"] = [_engine(value) for value in lists.get("engine", ())]
        return cls(**{name: tuple(dict.fromkeys(values)) for name, values in lists.items()})

    @property
    def given(self) -> dict[str, tuple[str, ...]]:
        return {name: values for name, values in asdict(self).items() if values}

    def __bool__(self) -> bool:
        return bool(self.given)

    def choose(self, con: "DuckDBPyConnection") -> Chosen:
        """Raises UsageError, with the nearest names, for a name or label that no instance has."""
        return self.among(read_instances(con))

    def among(self, instances: Sequence[Instance], where: str = "The lake") -> Chosen:
        kept = list(instances)
        spelled: dict[str, tuple[str | None, ...]] = {}
        for name, values in self.given.items():
            matches = {value: matching(instances, name, value) for value in values}
            for value, found in matches.items():
                if not found and name != "engine" and not _means_no_label(name, value):
                    known = (each.values[name] or "" for each in instances)
                    raise unknown_name(f"{where} has no {name}", value, known)
            ids = {each.id for found in matches.values() for each in found}
            kept = [each for each in kept if each.id in ids]
            in_lake = [each.values[name] for found in matches.values() for each in found] or [None]
            spelled[name] = tuple(dict.fromkeys(in_lake))
            if name == "engine":
                spelled[name] = values
        return Chosen(tuple(kept), spelled)


def matching(instances: Collection[Instance], name: str, value: str) -> list[Instance]:
    """The instances with this value, else with it in another case, else the instance with this id."""
    found = [each for each in instances if each.values[name] == value] or [
        each for each in instances if (each.values[name] or "").strip().casefold() == value.strip().casefold()
    ]
    if not found and name == "instance":
        latest = {each.latest_id for each in instances if str(each.id) == value.strip()}
        return [each for each in instances if each.latest_id in latest]
    if not found and _means_no_label(name, value):
        return [each for each in instances if each.values[name] is None]
    return found


def applies_to(scope: Mapping[str, Sequence[str]], instance: Instance) -> bool:
    """Whether a mark's filters choose this instance, as it is labelled today."""
    return all(any(matching([instance], name, value) for value in values) for name, values in scope.items())


def read_instances(con: "DuckDBPyConnection") -> list[Instance]:
    require_columns(con, "dim_instance", "latest_instance_id")
    labels = ", ".join(f"latest.{column}" for column in COLUMNS.values())
    rows = con.execute(
        f"select own.instance_id, latest.instance_id, latest.is_retired, {labels} from dim_instance as own "
        "join dim_instance as latest on own.latest_instance_id = latest.instance_id "
        "order by latest.instance_name, own.instance_id"
    ).fetchall()
    return [
        Instance(id_, latest, is_retired, dict(zip(COLUMNS, values, strict=True)))
        for id_, latest, is_retired, *values in rows
    ]


def require_columns(con: "DuckDBPyConnection", table: str, *columns: str) -> None:
    """Says what to do if the lake is empty, or was published by a release that lacks these."""
    import duckdb

    from publish.lake import NOTHING_PUBLISHED

    def columns_of(name: str) -> set[str]:
        try:
            return set(con.table(name).columns)
        except duckdb.CatalogException:
            return set()

    found = columns_of(table)
    if not found and not columns_of("dim_instance"):
        raise LakehouseError(NOTHING_PUBLISHED)
    if not found or not found.issuperset(columns):
        raise LakehouseError(
            f"The lake was published by an earlier release, and {table} is not up to date. "
            "Run `lakehouse run`, or without the source `lakehouse rebuild`."
        )


def _means_no_label(name: str, value: str) -> bool:
    return name not in ("instance", "engine") and value.strip("() ").lower() == NO_LABEL


def _engine(given: str) -> str:
    spelling = re.sub(r"[\s_-]", "", given).lower()
    for engine, spellings in _ENGINES.items():
        if spelling in spellings:
            return engine
    raise UsageError(f"--engine {given[:40]} is not an engine. Give one of: {', '.join(_ENGINES).lower()}.")
