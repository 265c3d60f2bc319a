"""A real PgBouncer in front of a test's PostgreSQL, on a free loopback port."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

import psycopg2
from psycopg2.extensions import make_dsn

from lakehouse.local import process
from lakehouse.local.postgres import Postgres
from lakehouse.local.process import HOST
from tests.support import services


class PgBouncer:
    """`with PgBouncer(postgres) as pooler:`, then connect to `pooler.route(url)` in place of `url`.

    Every database and role of the server can be reached through it, those created later included.
    `settings` are PgBouncer's own, such as `default_pool_size=1` or `pool_mode="session"`.
    Leaving the block closes its connections to the server, so a database can then be dropped.
    """

    def __init__(self, postgres: Postgres, **settings: object) -> None:
        # Debian puts it where an ordinary user's PATH does not look.
        self.program = shutil.which("pgbouncer", path="/usr/sbin") or services.program("pgbouncer")
        self.postgres = postgres
        self.port = process.free_port()
        self.settings = {
            "listen_addr": HOST,
            "listen_port": self.port,
            "unix_socket_dir": "",
            "pool_mode": "transaction",
            "auth_type": "scram-sha-256",
            "auth_file": "users.txt",
            # It looks up the other roles' passwords in the server.
            "auth_user": postgres.user,
            **settings,
        }

    def route(self, url: str) -> str:
        """The same login and database, through the pooler."""
        return make_dsn(url, host=HOST, port=self.port)

    def __enter__(self) -> Self:
        # PgBouncer refuses to run as root, and `nobody` may be shut out of root's TMPDIR.
        account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self._home = Path(tempfile.mkdtemp(prefix="lakehouse-pgbouncer-", dir="/tmp" if account else None))
        lines = ["[databases]", f"* = host={HOST} port={self.postgres.port}", "[pgbouncer]"]
        lines += [f"{name} = {value}" for name, value in self.settings.items()]
        (self._home / "pgbouncer.ini").write_text("\n".join(lines) + "\n", "utf-8")
        password = self.postgres.password.replace('"', '""')
        (self._home / "users.txt").write_text(f'"{self.postgres.user}" "{password}"\n', "utf-8")
        run_as: dict[str, Any] = {}
        if account:
            run_as = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            for path in (self._home, *self._home.iterdir()):
                os.chown(path, account.pw_uid, account.pw_gid)
        log = self._home / "server.log"
        with log.open("ab") as output:
            self._server = subprocess.Popen(
                [self.program, "pgbouncer.ini"],
                cwd=self._home,
                env={},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **run_as,
            )
        try:
            process.wait_until_ready("PgBouncer", self._server, self._answers, log)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        # From version 1.23 on, SIGTERM waits for the clients to leave.
        self._server.kill()
        self._server.wait()
        shutil.rmtree(self._home, ignore_errors=True)

    def _answers(self) -> bool:
        try:
            psycopg2.connect(self.route(self.postgres.url()), connect_timeout=2).close()
        except psycopg2.OperationalError:
            return False
        return True
