"""What Metabase and its DuckDB driver do with a database's details and a native question."""

import re
import runpy
import secrets
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qsl

import duckdb

IMAGE = Path(__file__).parents[2] / "docker" / "metabase"


@cache
def _extensions() -> TemporaryDirectory:
    """Laid out by the image's own script."""
    folder = TemporaryDirectory(prefix="lakehouse-extensions-")
    runpy.run_path(str(IMAGE / "install_extensions.py"))["install"](folder.name)
    return folder


class Driver:
    """One DuckDB instance, and a pool of connections to it."""

    def __init__(self, details: dict) -> None:
        config = {
            "extension_directory": _extensions().name,
            "autoinstall_known_extensions": False,
            "temp_directory": details["database_file"] + ".tmp",
            "old_implicit_casting": details["old_implicit_casting"],
            "memory_limit": details["memory_limit"],
            **dict(parse_qsl(details["additional-options"])),
        }
        self.init_sql = details["init_sql"]
        # DuckDB keeps one instance per name in a process, and waits for ever on one that is half closed.
        name = f"{details['database_file']} fallback_application_name={secrets.token_hex(4)}"
        self._database = duckdb.connect(name, details["read_only"], config)

    def close(self) -> None:
        self._database.close()

    def execute(self, sql: str, parameters: list | None = None) -> list[dict]:
        with self._database.cursor() as connection:
            connection.execute(self.init_sql)
            connection.execute("SET TimeZone='UTC'")
            result = connection.execute(sql, parameters)
            names = [name for name, *_ in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def run(self, native: dict, values: dict) -> list[dict]:
        """A value is a text, or a list of texts, as the browser sends it."""
        sql, parameters = "", []
        for number, part in enumerate(re.split(r"\[\[|\]\]", native["query"])):
            pieces = re.split(r"\{\{|\}\}", part)
            if number % 2 and not all(name in values for name in pieces[1::2]):
                continue
            for text, name in zip(pieces[::2], [*pieces[1::2], None], strict=True):
                given = (
                    [] if name is None else values[name] if isinstance(values[name], list) else [values[name]]
                )
                if name and native["template-tags"][name]["type"] == "date":
                    given = [datetime.fromisoformat(day) for day in given]
                sql += text + ", ".join("?" * len(given))
                parameters += given
        return self.execute(sql, parameters)
