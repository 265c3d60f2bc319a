"""A real primary, and a standby that streams from it."""

import subprocess
import time
from contextlib import contextmanager

from lakehouse.local.postgres import _SETTINGS, Postgres
from tests.support import roles


class Standby(Postgres):
    def __init__(self, primary):
        super().__init__()
        self.primary, self.password = primary, primary.password

    def _initialise(self):
        self._programs = self.primary._programs
        options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--dbname", self.primary.url()]
        subprocess.run([self.bin_dir / "pg_basebackup", "-D", self._home / "data", *options], check=True)
        if self._account:
            owner = f"{self._account.pw_uid}:{self._account.pw_gid}"
            subprocess.run(["chown", "-R", owner, self._home], check=True)

    def catch_up(self):
        roles.run(self.url(), "select pg_wal_replay_resume()")
        # A commit that waits for its flush, so that all before it is sent too.
        flush = ("set synchronous_commit = local", "comment on database postgres is 'flushed'")
        [(position,)] = roles.run(self.primary.url(), *flush, "select pg_current_wal_flush_lsn()")
        self._wait_for(f"pg_last_wal_replay_lsn() >= '{position}'")

    def pause(self):
        roles.run(self.url(), "select pg_wal_replay_pause()")
        self._wait_for("pg_get_wal_replay_pause_state() = 'paused'")

    def _wait_for(self, condition):
        deadline = time.monotonic() + 60
        while roles.run(self.url(), f"select {condition}") != [(True,)]:
            assert time.monotonic() < deadline, condition
            time.sleep(0.05)


@contextmanager
def primary_and_standby(monkeypatch):
    monkeypatch.setitem(_SETTINGS, "wal_level", "replica")
    monkeypatch.setitem(_SETTINGS, "max_wal_senders", "3")
    with Postgres() as primary, Standby(primary) as standby:
        yield primary, standby
