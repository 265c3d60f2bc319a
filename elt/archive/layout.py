"""How the archive is cut into objects, and what they are called."""

import re
from dataclasses import dataclass, replace
from datetime import date

from elt.specs import Column, Kind, TableSpec, Type

MAIN = "part-000.parquet"
# Rows that could not join the main object, because the schema had drifted or that object was damaged.
ASIDE = "aside-000.parquet"
# The column of an aside object that names the columns which the source lacked.
MISSING = "missing_columns"
# Rows of another history of the same instances, such as a clone's. No build reads this folder.
APART = "control/apart"

_KEY = re.compile(rf"raw/\w+(?:/dt=([\d-]+))?(?:/instance_id=(-?\d+))?/({MAIN}|{ASIDE})")


@dataclass(frozen=True)
class Partition:
    """What one object holds. Mutable tables have no instance here, and registries no day either."""

    spec: TableSpec
    day: date | None
    instance_id: int | None = None
    aside: bool = False

    @property
    def folder(self) -> str:
        day = f"/dt={self.day}" if self.day else ""
        instance = f"/instance_id={self.instance_id}" if self.instance_id is not None else ""
        return f"raw/{self.spec.name}{day}{instance}"

    @property
    def key(self) -> str:
        return f"{self.folder}/{ASIDE if self.aside else MAIN}"

    @property
    def stored_spec(self) -> TableSpec:
        """The object's columns. Set aside, every value is kept as text."""
        if not self.aside:
            return self.spec
        columns = tuple(Column(name, Type.TEXT) for name in (*self.spec.names, MISSING))
        return TableSpec(self.spec.name, Kind.APPEND_ONLY, columns)

    def twin(self, aside: bool) -> "Partition":
        return replace(self, aside=aside)


def partition_of(spec: TableSpec, key: str) -> Partition | None:
    """None for a file that is not one of ours."""
    found = _KEY.fullmatch(key)
    if found is None:
        return None
    day, instance, name = found.groups()
    return Partition(
        spec, date.fromisoformat(day) if day else None, int(instance) if instance else None, name == ASIDE
    )
