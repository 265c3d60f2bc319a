"""Real PostgreSQL roles for tests."""

import secrets
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any

import psycopg2
from psycopg2.extensions import make_dsn, parse_dsn

from elt.sql import identifier, literal


def run(url: str, *statements: str) -> list[tuple[Any, ...]]:
    """Each statement commits by itself. The rows are the last one's."""
    with closing(psycopg2.connect(url, client_encoding="UTF8")) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        return cursor.fetchall() if cursor.description else []


def login(
    url: str,
    grants: Callable[[str, str], Iterable[str]] = lambda role, database: (),
    password: str | None = None,
    prefix: str = "role_",
) -> str:
    """Create a role with `grants(role, database)` in the database at `url`, and return its address."""
    role, password = prefix + secrets.token_hex(4), password or secrets.token_hex(12)
    create = f"create role {identifier(role)} login password {literal(password)}"
    run(url, create, *grants(role, parse_dsn(url)["dbname"]))
    return make_dsn(url, user=role, password=password)
