"""What answers at a database's address: which PostgreSQL, and whether through a transaction pooler.

These probes do without `Session`, whose settings an old server refuses and a pooler hands to other clients.
If a probe cannot connect it finds nothing, and the check of the login explains why.
"""

import select
from contextlib import closing
from typing import Any

import psycopg2
from psycopg2.extensions import POLL_OK, POLL_READ, connection

from elt.postgres import CONNECT_TIMEOUT, Dsn


def major_version(dsn: Dsn) -> int | None:
    try:
        with closing(_connect(dsn)) as client:
            return client.server_version // 10000
    except (psycopg2.Error, TimeoutError):
        return None


def shares_sessions(dsn: Dsn) -> bool:
    """Whether one client's statements can run in another's session, as behind a transaction pooler.

    A pooler that reuses its latest server connection gives both clients the same process. One that takes
    them in turn gives one client two.
    """
    try:
        with closing(_connect(dsn)) as first, closing(_connect(dsn)) as second:
            ours = {_backend(first), _backend(first)}
            theirs = _backend(second)
            return len(ours | {_backend(first)}) > 1 or theirs in ours
    except (psycopg2.Error, TimeoutError):
        return False


def _connect(dsn: Dsn) -> connection:
    params: dict[str, Any] = dsn.guarded_params
    client: connection = psycopg2.connect(**params, async_=True)
    try:
        _wait(client)
    except BaseException:
        client.close()
        raise
    return client


def _backend(client: connection) -> object:
    cursor = client.cursor()
    # Behind a pooler of several servers, a process id alone could repeat.
    cursor.execute("select pg_backend_pid(), pg_postmaster_start_time()::text")
    _wait(client)
    return cursor.fetchone()


def _wait(client: connection) -> None:
    while (state := client.poll()) != POLL_OK:
        reading, writing = ([client], []) if state == POLL_READ else ([], [client])
        if not any(select.select(reading, writing, [], CONNECT_TIMEOUT)):
            raise TimeoutError
