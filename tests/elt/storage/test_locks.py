"""Locks in a real catalog. Each folder of locks stands for a host, and has a connection of its own."""

import ctypes
import socket
import struct
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from psycopg2.extensions import parse_dsn

from elt.errors import TransientError
from elt.postgres import Dsn
from elt.storage import catalog_locks
from elt.storage.locks import Locks
from tests.support import roles
from tests.support.pgbouncer import PgBouncer

SESSIONS = "from pg_stat_activity where datname = current_database() and application_name like '% locks'"


@pytest.fixture
def catalog(postgres):
    return postgres.create_database()


@pytest.fixture
def host(tmp_path, catalog):
    return lambda name, url=catalog: Locks(tmp_path / name, Dsn("URL", parse_dsn(url)))


def is_free(locks, name="gate", **options):
    try:
        with locks.hold(name, name, wait=False, **options):
            return True
    except TransientError as error:
        assert "Another run holds" in str(error)
        return False


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_threads_and_hosts_take_turns_on_one_connection_a_host(host, catalog):
    hosts, inside = [host("a"), host("b")], []

    def work(number):
        with hosts[number % 2].hold_in_turn("table", "the table", shared=False):
            inside.append(number)
            time.sleep(0.01)
            assert inside == [number]
            inside.remove(number)

    with hosts[0].connected(), hosts[1].connected(), ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(18)))
        # Nor does a connection keep a snapshot, which would hold back a vacuum.
        assert roles.run(catalog, f"select count(*), count(backend_xmin) {SESSIONS}") == [(2, 0)]
    until(lambda: not roles.run(catalog, f"select 1 {SESSIONS}"))


def test_readers_share_a_lock_and_new_ones_wait_behind_a_writer(host):
    order = []

    def take(name, shared):
        with host(name).hold_in_turn("table", "the table", shared):
            order.append(name)

    writer, reader = (
        threading.Thread(target=take, args=each) for each in [("writer", False), ("late", True)]
    )
    with host("a").hold_in_turn("table", "the table", shared=True):
        take("a", shared=True)
        take("b", shared=True)
        writer.start()
        until(lambda: not is_free(host("c"), "table.next", shared=True))
        reader.start()
        reader.join(0.3)
    writer.join()
    reader.join()
    assert order == ["a", "b", "writer", "late"]


def test_the_catalogs_on_one_server_have_locks_of_their_own(host, postgres):
    with host("a").hold("gate", "the gate"):
        assert is_free(host("b", postgres.create_database())) and not is_free(host("c"))


def test_the_lake_is_locked_against_an_earlier_release(host, catalog):
    with host("a").hold("lake", "the lake"):
        assert roles.run(catalog, f"select pg_try_advisory_lock({int.from_bytes(b'dbtwlake')})") == [(False,)]


def test_a_holder_that_lost_its_connection_can_tell_and_takes_its_locks_again(host, catalog, caplog):
    with host("a").hold("gate", "the gate") as held:
        roles.run(catalog, f"select pg_terminate_backend(pid, 5000) {SESSIONS}")
        with host("b").hold("gate", "the gate", wait=False):
            assert is_free(host("a"), "table") and "lost its locks" in caplog.text
        assert is_free(host("a"), "table") and not is_free(host("b"))
        with pytest.raises(TransientError, match="broke off"):
            held.session.execute("select 1")
    assert is_free(host("b"))


def test_without_the_catalog_a_host_has_one_slot_until_it_is_back(
    host, catalog, postgres, monkeypatch, caplog
):
    allow = f"alter database {parse_dsn(catalog)['dbname']} allow_connections"
    roles.run(postgres.url(), f"{allow} false")
    with host("a").hold("source", "the source", slots=2):
        assert not is_free(host("a"), "source", slots=2)
        with pytest.raises(TransientError, match="catalog"), host("a").hold("lake", "it", required=True):
            pass
        assert caplog.text.count("without the locks between hosts") == 1
        roles.run(postgres.url(), f"{allow} true")
        monkeypatch.setattr(catalog_locks, "RETRY_SECONDS", 0)
        with host("a").hold("source", "the source", slots=2, wait=False):
            assert not is_free(host("b"), "source", slots=2)


def test_the_catalogs_own_timeouts_do_not_end_a_lock(host, catalog):
    alter = f"alter database {parse_dsn(catalog)['dbname']} set"
    roles.run(
        catalog,
        f"{alter} idle_session_timeout = 500",
        f"{alter} idle_in_transaction_session_timeout = 500",
        f"{alter} default_transaction_isolation = 'repeatable read'",
    )
    with host("a").hold("gate", "the gate"):
        time.sleep(0.8)
        assert roles.run(catalog, f"select backend_xmin {SESSIONS}") == [(None,)]
        assert not is_free(host("b"))


def test_a_transaction_pooler_neither_shares_a_lock_nor_keeps_it(host, catalog, postgres):
    with PgBouncer(postgres) as pooler, host("a", pooler.route(catalog)).hold("gate", "the gate") as held:
        assert not is_free(host("b", pooler.route(catalog)))
        held.session.close()
        until(lambda: is_free(host("c")))


@pytest.mark.skipif(sys.platform != "linux", reason="socket filters are Linux's")
def test_the_catalog_frees_the_locks_of_a_host_that_is_off_the_network(host, monkeypatch):
    monkeypatch.setattr(catalog_locks, "SILENCE_SECONDS", 3)
    attach_filter, drop_all = 26, ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0))
    with ExitStack() as stack:
        ours = stack.enter_context(host("a").hold("gate", "the gate")).session._socket
        # From here on, our end of this one connection answers no packet.
        ours.setsockopt(socket.SOL_SOCKET, attach_filter, struct.pack("HP", 1, ctypes.addressof(drop_all)))
        stack.callback(ours.shutdown, socket.SHUT_RDWR)
        assert not is_free(host("b"))
        until(lambda: is_free(host("b")))
