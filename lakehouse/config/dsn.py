"""Database addresses as people write them: URLs, JDBC URLs and keyword strings."""

import re
from urllib.parse import unquote, unquote_plus

import psycopg2
from psycopg2.extensions import make_dsn, parse_dsn

from elt.errors import UsageError
from elt.postgres import Dsn

_SCHEME = re.compile(r"(jdbc:)?postgres(?:ql)?(?:\+\w+)?://", re.IGNORECASE)
_HOST = r"(?:\[[0-9A-Fa-f:.]+\]|[\w.%-]*)(?::\d+)?"
_ADDRESS = re.compile(rf"(?P<base>{_HOST}(?:,{_HOST})*(?:/[^@?]*)?)(?:\?(?P<query>\w+=.*|))?", re.DOTALL)
_JDBC_NAMES = {"ApplicationName": "application_name", "connectTimeout": "connect_timeout"}


def parse(setting: str, text: str) -> Dsn:
    try:
        scheme = _SCHEME.match(text)
        params = _from_url(text[scheme.end() :], jdbc=bool(scheme[1])) if scheme else parse_dsn(text)
        make_dsn(**params)
    except (psycopg2.Error, ValueError):
        # Neither the value nor libpq's message, which quotes it, may be shown: it holds the password.
        raise UsageError(
            f"{setting} is not a PostgreSQL address. Write postgresql://user:password@host:5432/database, "
            "or host=... dbname=... user=... password='...'."
        ) from None
    return Dsn(setting, params)


def _from_url(rest: str, jdbc: bool) -> dict[str, str]:
    login, address = _split_login(rest)
    params: dict[str, str] = parse_dsn("postgresql://" + address["base"])
    user, _, password = login.partition(":")
    params |= {name: unquote(value) for name, value in (("user", user), ("password", password)) if value}
    decode = unquote_plus if jdbc else unquote
    pairs = (pair.partition("=") for pair in (address["query"] or "").split("&") if pair)
    query = {name: decode(value) for name, _, value in pairs}
    return params | (_from_jdbc(query) if jdbc else query)


def _split_login(rest: str) -> tuple[str, re.Match[str]]:
    """A password may hold an unescaped `@` or `/`, so the address is the first tail that reads as one."""
    for at in (-1, *(found.start() for found in re.finditer("@", rest))):
        if address := _ADDRESS.fullmatch(rest, at + 1):
            return rest[: max(at, 0)], address
    raise ValueError


def _from_jdbc(query: dict[str, str]) -> dict[str, str]:
    """The options that libpq shares with the JDBC driver. The rest only tune Java."""
    shared = ("user", "password", "options", "sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword")
    params = {_JDBC_NAMES.get(name, name): query[name] for name in query if name in (*shared, *_JDBC_NAMES)}
    if query.get("ssl", "false").lower() in ("true", ""):
        params.setdefault("sslmode", "verify-full")
    if "currentSchema" in query:
        params["options"] = f"{params.get('options', '')} -c search_path={query['currentSchema']}".strip()
    return params
