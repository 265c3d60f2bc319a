"""Connections to the source, within the limit that all runs on this host share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from elt.errors import TransientError
from elt.postgres import Dsn, Session
from elt.storage.locks import file_lock, free_slot

# So that an instance's day is grouped in memory, where a sort of its texts would write temporary files.
_PLANNING = "set work_mem = '32MB'; set enable_sort = off"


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
        """One more, if that limit and the source both have room for it now."""
        with ExitStack() as stack:
            session = None
            if stack.enter_context(free_slot(self._slots, self.connections)):
                with suppress(TransientError):
                    session = stack.enter_context(self._connect())
            yield session

    @contextmanager
    def _connect(self) -> Iterator[Session]:
        with Session(self.dsn, "source", self.timeout) as session:
            session.execute(_PLANNING)
            yield session

    @property
    def _slots(self) -> Path:
        return self.workdir / "locks" / "source"
