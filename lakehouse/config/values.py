"""Parses one setting's text as a database address, a web address, a path, a number or a switch."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from elt.errors import UsageError
from elt.postgres import Dsn
from lakehouse import redaction
from lakehouse.config import dsn

_ON, _OFF = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


def database(env: Mapping[str, str], name: str) -> Dsn | None:
    if name not in env:
        return None
    parsed = dsn.parse(name, env[name])
    for secret in ("password", "sslpassword"):
        redaction.learn(parsed.params.get(secret))
    return parsed


def http_url(env: Mapping[str, str], name: str) -> str | None:
    if name not in env:
        return None
    try:
        parts = urlsplit(env[name])
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{name} is not a web address. Write it as http://host:port or https://host/path.")
    return env[name]


def local_path(name: str, text: str) -> Path:
    try:
        path = Path(text).expanduser().resolve()
        # DuckDB and dbt take paths as UTF-8.
        str(path).encode()
    except UnicodeError:
        raise UsageError(f"{name}={text!a} leads to a name that is not UTF-8. Rename it.") from None
    except RuntimeError as error:
        raise UsageError(f"{name}={text} leads nowhere ({error}). Write the path in full.") from None
    return path


def optional_path(env: Mapping[str, str], name: str) -> Path | None:
    return local_path(name, env[name]) if name in env else None


def local_folder(name: str, text: str) -> Path:
    path = local_path(name, text)
    if file := next((part for part in (path, *path.parents) if part.is_file()), None):
        raise UsageError(f"{name}={text} cannot be a directory: {file} is a file. Name another.")
    return path


def number(env: Mapping[str, str], name: str, default: float, low: float, high: float) -> float:
    text = env.get(name, str(default))
    # "1,500" may be 1.5 or 1500, so a comma passes only before one or two digits.
    if (
        not re.fullmatch(r"\d+(\.\d+|,\d\d?)?|\.\d+", text)
        or not low <= float(text.replace(",", ".")) <= high
    ):
        raise UsageError(
            f"{name}={text} is not a plain number from {low} to {high}. The default is {default}."
        )
    return float(text.replace(",", "."))


def switch(env: Mapping[str, str], name: str) -> bool:
    """Off unless it is set."""
    text = env.get(name, "false")
    if text.lower() not in (*_ON, *_OFF):
        raise UsageError(f"{name}={text} is not understood. Write true or false.")
    return text.lower() in _ON


def whole_number(env: Mapping[str, str], name: str, default: int, low: int, high: int) -> int:
    value = number(env, name, default, low, high)
    if not value.is_integer():
        raise UsageError(f"{name}={env[name]} is not a whole number. The default is {default}.")
    return int(value)
