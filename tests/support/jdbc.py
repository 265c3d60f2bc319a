"""DuckDB's real JDBC library, at the version of Metabase's driver, in a JVM that is set up as the image's.

The JVM's home holds only the extensions that the image's own script lays out, and it inherits no setting.
"""

import atexit
import json
import re
import socket
import subprocess
import sys
from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import services

IMAGE = Path(__file__).parents[2] / "docker" / "metabase"
# Where scripts/install-programs.sh puts the jar.
_JARS = Path(sys.prefix) / "share" / "java"


class JdbcError(Exception):
    """An SQLException, with its message."""


def image_argument(name: str) -> str:
    """A version that the image's Dockerfile pins."""
    [value] = re.findall(rf"^ARG {name}=(\S+)", (IMAGE / "Dockerfile").read_text("utf-8"), re.MULTILINE)
    return value


class Jvm:
    def __init__(self) -> None:
        jar = _JARS / f"duckdb_jdbc-{image_argument('DRIVER_VERSION')}.jar"
        if not jar.exists():
            services.missing(f"{jar.name} is not installed. Run `make tools`.")
        java = services.program("java")
        self._folder = TemporaryDirectory(prefix="lakehouse-jdbc-")
        folder = Path(self._folder.name)
        self.home, self.socket = folder / "home", folder / "socket"
        self.home.mkdir()
        env = {"HOME": str(self.home), "TZ": "UTC", "AWS_EC2_METADATA_DISABLED": "true"}
        script = [sys.executable, IMAGE / "install_extensions.py", self.home / ".duckdb" / "extensions"]
        subprocess.run(script, env=env, check=True)
        options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xmx512m", f"-Djava.io.tmpdir={folder}"]
        self._process = subprocess.Popen(
            [java, *options, "-cp", jar, Path(__file__).with_name("JdbcBridge.java"), self.socket],
            cwd=self.home,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._process.stdout.readline() == b"ready\n", "JdbcBridge.java needs a JDK, 17 or later."

    def close(self) -> None:
        self._process.communicate()
        self._folder.cleanup()


@cache
def shared_jvm() -> Jvm:
    """One for the whole test process, since it takes seconds to start."""
    jvm = Jvm()
    atexit.register(jvm.close)
    return jvm


class Connection:
    """One JDBC connection. Use it from one thread at a time."""

    def __init__(self, url: str, properties: Mapping[str, str], jvm: Jvm | None = None) -> None:
        with socket.socket(socket.AF_UNIX) as client:
            client.connect(str((jvm or shared_jvm()).socket))
            self._stream = client.makefile("rwb")
        try:
            self._ask("open", url, properties.items())
        except JdbcError:
            self._stream.close()
            raise

    def duplicate(self) -> None:
        """Go on with DuckDB's own clone of this connection."""
        self._ask("duplicate")

    def execute(self, sql: str) -> None:
        self._ask("execute", sql)

    def query(self, sql: str, parameters: Iterable[tuple[str, str]] = ()) -> dict:
        """`columns` (name and type) and `rows`. A parameter is its type, `text` or `date`, and its value."""
        return self._ask("query", sql, parameters)

    def close(self) -> None:
        self._ask("close")
        self._stream.close()

    def _ask(self, verb: str, text: str = "", pairs: Iterable[tuple[str, str]] = ()) -> dict:
        fields = [verb, text, *(part for pair in pairs for part in pair)]
        self._stream.write(b",".join(b64encode(field.encode()) for field in fields) + b"\n")
        self._stream.flush()
        line = self._stream.readline()
        assert line, "The JVM failed. Its reason is on standard error."
        answer = json.loads(line)
        if "error" in answer:
            raise JdbcError(answer["error"])
        return answer
