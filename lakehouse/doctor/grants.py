"""The least that our two roles need in DBTower's database, as SQL."""

import re
from collections.abc import Collection

from elt.specs import SPECS, TableSpec
from elt.sql import identifier
from publish.writeback import TABLE as BASELINE

WRITER_PRIVILEGES = ("SELECT", "INSERT", "DELETE")


def for_reader(role: str, database: str) -> list[str]:
    return [*_to_enter(role, database), *(to_read(role, spec, spec.names) for spec in SPECS)]


def for_writer(role: str, database: str) -> list[str]:
    return [*_to_enter(role, database), to_write(role)]


def to_connect(role: str, database: str) -> str:
    return f"GRANT CONNECT ON DATABASE {name(database)} TO {name(role)};"


def to_use(role: str, schema: str, privileges: str = "USAGE") -> str:
    return f"GRANT {privileges} ON SCHEMA {name(schema)} TO {name(role)};"


def to_read(role: str, spec: TableSpec, present: Collection[str]) -> str:
    """A table that also holds credentials is granted column by column."""
    columns = f" ({', '.join(c for c in spec.names if c in present)})" if spec.not_read else ""
    return f"GRANT SELECT{columns} ON {spec.name} TO {name(role)};"


def to_write(role: str) -> str:
    return f"GRANT {', '.join(WRITER_PRIVILEGES)} ON {BASELINE} TO {name(role)};"


def name(text: str) -> str:
    """An identifier for SQL that people read. It is quoted only if it could be a keyword or needs quotes."""
    plain = re.fullmatch(r"(?!current_|session_|system_)[a-z]+_[a-z0-9_]+|public|dbtower", text)
    return text if plain else identifier(text)


def _to_enter(role: str, database: str) -> list[str]:
    return [to_connect(role, database), to_use(role, "public")]
