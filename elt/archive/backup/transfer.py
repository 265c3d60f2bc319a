"""One backup or restore: its two sides, and how its work is shared among threads."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from elt.archive.backup.outcome import Outcome
from elt.archive.backup.side import Side, TableDay
from elt.storage.overlap import side_by_side
from elt.storage.records import Record
from elt.storage.store import is_remote

_GROUP = 32

# Tells by a record's key and content whether it is sound. Later stages own most of the schemas.
SchemaCheck = Callable[[str, Record], bool]
T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Transfer:
    storage: Side
    backup: Side
    restoring: bool
    # Read even the objects whose tags are unchanged. A restore reads all of the storage's.
    deep: bool
    scratch: Path
    outcome: Outcome
    fits_schema: SchemaCheck

    @property
    def source(self) -> Side:
        return self.backup if self.restoring else self.storage

    @property
    def target(self) -> Side:
        return self.storage if self.restoring else self.backup

    @contextmanager
    def own_folder(self) -> Iterator[Path]:
        """Not a `scratch_folder`, which would take the other folders in `scratch` for abandoned."""
        with TemporaryDirectory(dir=self.scratch) as name:
            yield Path(name)

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Side by side, if either side is remote."""
        slower = self.storage if is_remote(self.storage.store) else self.backup
        return side_by_side(slower.store, work, items)


def in_groups(chosen: Sequence[TableDay]) -> Iterator[list[TableDay]]:
    """The groups that are copied together. The registries go first, since they tell whose archive it is."""
    yield [each for each in chosen if not each.day]
    dated = [each for each in chosen if each.day]
    for start in range(0, len(dated), _GROUP):
        yield dated[start : start + _GROUP]
