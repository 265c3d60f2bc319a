"""PostgreSQL connections that cannot hang, with errors that name their cause."""

import os
import socket
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO
from weakref import WeakSet

import psycopg2
from psycopg2 import errorcodes, errors

from elt.errors import LakehouseError, StatementTimeoutError, TransientError, UsageError, first_line
from elt.sql import literal

CONNECT_TIMEOUT = 5
# Lets the server's own statement timeout, which has the better message, fire first.
_GRACE_SECONDS = 2
# Whatever the server or the role sets, values are printed one way and in full.
_SETTINGS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO, YMD",
    "IntervalStyle": "postgres",
    "extra_float_digits": "3",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
}
_BAD_TEXT = (errorcodes.CHARACTER_NOT_IN_REPERTOIRE, errorcodes.UNTRANSLATABLE_CHARACTER)


class TextEncodingError(LakehouseError):
    """The server holds a text that it cannot send as UTF-8."""


class RoleLimitError(TransientError):
    """The role has as many connections as its `CONNECTION LIMIT` allows."""


@dataclass(frozen=True)
class Dsn:
    """libpq parameters, and the setting that they came from."""

    setting: str
    params: Mapping[str, str] = field(repr=False)

    def __str__(self) -> str:
        host, port = self.params.get("host", "localhost"), self.params.get("port", "5432")
        return f"{host}:{port}/{self.params.get('dbname', '')}"

    @property
    def guarded_params(self) -> dict[str, str]:
        """With a connect timeout, and keep-alives that notice a dead network."""
        return {
            "connect_timeout": str(CONNECT_TIMEOUT),
            "application_name": "dbtower-lakehouse",
            "keepalives_idle": "10",
            "keepalives_interval": "5",
            "keepalives_count": "3",
            **self.params,
        }


class Session:
    """One autocommit connection. No statement outlasts the timeout, even if the server goes silent.

    Our settings are sent with each transaction and end with it. A pooler may run each transaction on
    another server connection, and hand that connection to another client afterwards.
    """

    def __init__(
        self,
        dsn: Dsn,
        label: str,
        timeout: float,
        read_only: bool = True,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        self.dsn, self.label, self.timeout, self._read_only = dsn, label, timeout, read_only
        self._preamble = _preamble(
            {**_SETTINGS, "statement_timeout": str(int(timeout * 1000)), **(settings or {})}, read_only
        )
        params: dict[str, Any] = {**dsn.guarded_params, "client_encoding": "UTF8"}
        try:
            self._connection = psycopg2.connect(**params)
        except psycopg2.Error as error:
            raise self._connect_failure(error) from error
        self._connection.autocommit = True
        self._deadline: float | None = None
        self._expired = False
        self._closed = threading.Event()
        self._socket = socket.socket(fileno=os.dup(self._connection.fileno()))
        _sessions.add(self)
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._connection.close()
        self._socket.close()

    def hang_up(self) -> None:
        """Close, and wait a moment for the server to close its end. Until then it counts the connection."""
        self._connection.close()
        with suppress(OSError):
            self._socket.settimeout(1)
            # With TLS, a last message comes first.
            if self._socket.recv(4096):
                self._socket.recv(4096)
        self.close()

    def cancel(self) -> None:
        """From another thread: end the statement that is running, if there is one."""
        if self._deadline is not None:
            with suppress(psycopg2.Error):
                self._connection.cancel()

    def execute(self, sql: str, params: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        with self._statement() as cursor:
            try:
                cursor.execute(self._with_settings(sql), params)
            except errors.ActiveSqlTransaction:
                if self._read_only or self._in_transaction:
                    raise
                # CREATE DATABASE and its like must be sent alone.
                cursor.execute(sql, params)
            return cursor.fetchall() if cursor.description is not None else []

    def copy(self, sql: str, file: BinaryIO) -> None:
        """Run a `COPY` to or from a file."""
        with self._statement() as cursor:
            cursor.copy_expert(self._with_settings(sql), file)

    def bind(self, sql: str, params: Sequence[object]) -> str:
        """The statement with its parameters quoted in, for `COPY`, which takes none."""
        return str(self._connection.cursor().mogrify(sql, params), "utf-8")

    @property
    def server_encoding(self) -> str:
        return str(self._connection.get_parameter_status("server_encoding"))

    @property
    def _in_transaction(self) -> bool:
        return bool(self._connection.get_transaction_status() != psycopg2.extensions.TRANSACTION_STATUS_IDLE)

    def _with_settings(self, sql: str) -> str:
        """Statements that are sent together are one transaction, which a `begin` among them keeps open."""
        return sql if self._in_transaction else f"{self._preamble};\n{sql}"

    @contextmanager
    def _statement(self) -> Iterator[psycopg2.extensions.cursor]:
        self._deadline = time.monotonic() + self.timeout + _GRACE_SECONDS
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except psycopg2.Error as error:
            raise self._statement_failure(error) from error
        finally:
            self._deadline = None

    def _watch(self) -> None:
        """A server's statement timeout is no help when the server itself has frozen."""
        while not self._closed.wait(0.25):
            deadline = self._deadline
            if deadline is not None and time.monotonic() > deadline:
                self._expired = True
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
                return

    def _connect_failure(self, error: psycopg2.Error) -> LakehouseError:
        text, where = str(error), f"The {self.label} at {self.dsn}"
        cause = first_line(error).rpartition("failed: ")[2].removeprefix("FATAL:").strip()
        if "authentication failed" in text or "no password supplied" in text:
            user = self.dsn.params.get("user", "")
            return UsageError(f"{where} rejected the password of '{user}'. Correct it in {self.dsn.setting}.")
        if any(sign in text for sign in ("does not exist", "pg_hba.conf", "permission denied", "invalid ")):
            return UsageError(f"{where} refused the connection: {cause}. Check {self.dsn.setting}.")
        if "too many connections for role" in text:
            return RoleLimitError(f"{where} refused the connection: {cause}. Check its CONNECTION LIMIT.")
        return TransientError(
            f"{where} cannot be reached: {cause}. Check that it is running, and {self.dsn.setting}."
        )

    def _statement_failure(self, error: psycopg2.Error) -> LakehouseError:
        where = f"The {self.label} at {self.dsn}"
        if self._expired or error.pgcode == errorcodes.QUERY_CANCELED:
            return (TransientError if self._expired else StatementTimeoutError)(
                f"{where} timed out: no answer within {self.timeout:g} s. "
                "Check its health, or raise LAKEHOUSE_STATEMENT_TIMEOUT_SECONDS."
            )
        if error.pgcode == errorcodes.INSUFFICIENT_PRIVILEGE:
            return UsageError(
                f"{where} says: {first_line(error)}. A grant is missing: `lakehouse doctor` prints the SQL."
            )
        if isinstance(error, psycopg2.OperationalError | psycopg2.InterfaceError) or not error.pgcode:
            return TransientError(f"{where} broke off: {first_line(error)}. Run again once it is back.")
        kind = TextEncodingError if error.pgcode in _BAD_TEXT else LakehouseError
        return kind(f"{where} says: {first_line(error)}")


_sessions: WeakSet[Session] = WeakSet()


def cancel_statements() -> None:
    for session in list(_sessions):
        session.cancel()


def _preamble(settings: Mapping[str, str], read_only: bool) -> str:
    """SQL that applies the settings until the end of the transaction."""
    local = {**settings, "transaction_read_only": "on"} if read_only else settings
    calls = ", ".join(f"set_config({literal(name)}, {literal(value)}, true)" for name, value in local.items())
    # A transaction can become writable only before its first query.
    return f"select {calls}" if read_only else f"set transaction read write; select {calls}"
