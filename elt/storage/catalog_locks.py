"""Locks between hosts: PostgreSQL's advisory locks in the catalog, on one connection for each process.

They belong to the catalog's database, as a storage does. So it does not matter what a host calls its storage.
"""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from elt.errors import LakehouseError, UsageError
from elt.postgres import Dsn, Session

log = logging.getLogger(__name__)

# After a failure the catalog is left alone for this long, since each try may cost a timeout.
RETRY_SECONDS = 60
# The catalog frees the locks of a host that has been off the network for this long.
SILENCE_SECONDS = 60
# The session runs only trivial statements, so a longer wait means a frozen catalog.
_ANSWER_SECONDS = 15


class LockSession(Session):
    """A session that threads can share, and whose locks end with it.

    It stays in one transaction, or a transaction pooler would keep its locks after it had gone. That
    transaction has no snapshot between statements, so it does not hold back a vacuum.
    """

    def __init__(self, dsn: Dsn, timeout: float) -> None:
        self._turn = threading.Lock()
        named = replace(dsn, params={"application_name": "dbtower-lakehouse locks", **dsn.params})
        super().__init__(named, "catalog", min(timeout, _ANSWER_SECONDS))
        settings = {
            "idle_in_transaction_session_timeout": 0,
            "transaction_timeout": 0,
            "tcp_keepalives_idle": SILENCE_SECONDS // 3,
            "tcp_keepalives_interval": SILENCE_SECONDS // 3,
            "tcp_keepalives_count": 2,
            "tcp_user_timeout": SILENCE_SECONDS * 1000,
        }
        try:
            # The settings that `Session` sends first have fixed their transaction's isolation level.
            self.execute(
                "begin; commit; begin isolation level read committed; "
                "select set_config(name, value::text, true) "
                "from unnest(%s, %s) wanted (name, value) where current_setting(name, true) is not null",
                (list(settings), list(settings.values())),
            )
        except BaseException:
            self.close()
            raise

    def execute(self, sql: str, params: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        with self._turn:
            return super().execute(sql, params)

    def close(self) -> None:
        with self._turn:
            super().close()


@dataclass(eq=False)
class Claim:
    key: int
    shared: bool
    # The session that holds the lock. None if the catalog has not granted it.
    session: LockSession | None = None

    def ask(self, session: LockSession, function: str) -> bool:
        mode = "_shared" if self.shared else ""
        return bool(session.execute(f"select {function}{mode}(%s::bigint)", (self.key,))[0][0])


class CatalogLocks:
    """One process's locks in one catalog. A session never excludes itself, so threads need file locks."""

    def __init__(self, catalog: Dsn | UsageError, timeout: float) -> None:
        self._catalog, self._timeout = catalog, timeout
        self._turn = threading.Lock()
        self._session: LockSession | None = None
        self._claims: list[Claim] = []
        self._users = 0
        self._failed_at: float | None = None

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """The connection is opened at the first lock, and closed when the last of these blocks ends."""
        with self._turn:
            self._users += 1
        try:
            yield
        finally:
            with self._turn:
                self._users -= 1
                if not self._users:
                    self._claims.clear()
                    self._disconnect()

    def take(self, claim: Claim, required: bool) -> bool:
        """False if another host has the lock. Unless it is `required`, a catalog that fails refuses none."""
        with self._turn:
            is_resting = self._failed_at is not None and time.monotonic() - self._failed_at < RETRY_SECONDS
            try:
                if (required or not is_resting) and not self._take_or_reconnect(claim):
                    return False
            except LakehouseError as error:
                self._disconnect()
                if required:
                    raise
                if self._failed_at is None:
                    log.warning(
                        "Going on without the locks between hosts, and with one connection to the source. "
                        "Conditional writes still protect the archive. %s",
                        error,
                    )
                self._failed_at = time.monotonic()
            self._claims.append(claim)
            return True

    def release(self, claim: Claim) -> None:
        with self._turn:
            self._claims.remove(claim)
            if self._session and claim.session is self._session:
                try:
                    claim.ask(self._session, "pg_advisory_unlock")
                except LakehouseError as error:
                    self._note_loss(error)

    def _take_or_reconnect(self, claim: Claim) -> bool:
        if self._session:
            try:
                return self._take(claim, self._session)
            except LakehouseError as error:
                self._note_loss(error)
        if isinstance(self._catalog, UsageError):
            raise self._catalog
        self._session = LockSession(self._catalog, self._timeout)
        self._failed_at = None
        return self._take(claim, self._session)

    def _take(self, claim: Claim, session: LockSession) -> bool:
        """Also takes the locks that this process has been working without, as they come free."""
        for each in (*self._claims, claim):
            if each.session is not session and each.ask(session, "pg_try_advisory_lock"):
                each.session = session
        return claim.session is session

    def _note_loss(self, error: LakehouseError) -> None:
        if self._claims:
            log.warning("This run has lost its locks between hosts, and will take them again. %s", error)
        self._disconnect()

    def _disconnect(self) -> None:
        if self._session:
            self._session.close()
            self._session = None
