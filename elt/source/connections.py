"""Connections to the source, within the limit that all runs on all hosts share."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_before_delay, wait_exponential

from elt.errors import TransientError
from elt.postgres import Dsn, RoleLimitError, Session
from elt.storage.locks import WAIT_SECONDS, Locks

log = logging.getLogger(__name__)

# Makes the source group an instance's day in memory. Sorting its texts would write temporary files.
_PLANNING = {"work_mem": "32MB", "enable_sort": "off"}


@dataclass(frozen=True)
class Source:
    dsn: Dsn
    workdir: Path
    timeout: float = 60
    connections: int = 2
    # Without them, the limit holds for this `workdir` only.
    shared_locks: Locks | None = None

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A read-only connection. Its slot is taken first, so a run that waits has no connection."""
        with self._locks.hold("source", "the source's connections", self.connections) as slot:
            # Without the catalog, only the role's own limit makes the hosts take turns.
            session = self._connect_in_turn(WAIT_SECONDS if slot.is_unseen else self.timeout)
            try:
                yield session
            finally:
                session.hang_up()

    @contextmanager
    def extra_session(self) -> Iterator[Session | None]:
        """A second connection, or None if the limit or the source has no room for it now."""
        with ExitStack() as stack:
            session = None
            if stack.enter_context(self._locks.hold_if_free("source", self.connections)):
                with suppress(TransientError):
                    session = self._connect()
                    stack.callback(session.hang_up)
            yield session

    def _connect_in_turn(self, patience: float) -> Session:
        def tell(state: RetryCallState) -> None:
            if state.attempt_number == 1:
                log.info("Waiting for a connection to the source: the role is at its CONNECTION LIMIT")

        return Retrying(
            retry=retry_if_exception_type(RoleLimitError),
            stop=stop_before_delay(patience),
            wait=wait_exponential(0.25, max=15),
            before_sleep=tell,
            reraise=True,
        )(self._connect)

    def _connect(self) -> Session:
        return Session(self.dsn, "source", self.timeout, settings=_PLANNING)

    @property
    def _locks(self) -> Locks:
        return self.shared_locks or Locks(self.workdir / "locks")
