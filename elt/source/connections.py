"""Connections to the source, within the limit that all runs on this host share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from elt.errors import TransientError
from elt.postgres import Dsn, Session
from elt.storage.locks import file_lock, free_slot

# Makes the source group an instance's day in memory. Sorting its texts would write temporary files.
_PLANNING = {"work_mem": "32MB", "enable_sort": "off"}


@dataclass(frozen=True)
class Source:
    dsn: Dsn
    workdir: Path
    timeout: float = 60
    connections: int = 2

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A read-only connection, within the limit that all of this host's runs share."""
        with file_lock(self._slots, "the source's connections", self.connections), self._connect() as session:
            yield session

    @contextmanager
    def extra_session(self) -> Iterator[Session | None]:
        """A second connection, or None if that limit or the source has no room for it now."""
        with ExitStack() as stack:
            session = None
            if stack.enter_context(free_slot(self._slots, self.connections)):
                with suppress(TransientError):
                    session = stack.enter_context(self._connect())
            yield session

    def _connect(self) -> Session:
        return Session(self.dsn, "source", self.timeout, settings=_PLANNING)

    @property
    def _slots(self) -> Path:
        return self.workdir / "locks" / "source"
