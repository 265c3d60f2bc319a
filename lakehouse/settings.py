"""Settings, from the environment and `.env`, checked before any work starts."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from elt.dbt_runner import PACKAGED_PROJECT, Dbt
from elt.errors import UsageError
from elt.postgres import Dsn
from elt.specs import SNAPSHOT_RETENTION_DAYS
from elt.store import Location, S3Location, Store, open_store
from lakehouse import dsn, redaction
from lakehouse.envfile import read_env_file
from publish.lake import Lake


@dataclass(frozen=True)
class Settings:
    home: Path
    storage: Location
    source: Dsn | None
    catalog: Dsn | None
    writeback: Dsn | None
    webhook_url: str | None = field(repr=False)
    targets: Path | None
    lookback_days: int
    retention_days: int
    max_silent_fraction: float
    source_connections: int
    statement_timeout: float
    memory_limit: str
    snapshot_days: int
    deadman_hours: float
    dbt_project: Path
    # Every value that is set, for the commands that have settings of their own.
    env: Mapping[str, str] = field(repr=False)

    @cached_property
    def store(self) -> Store:
        return open_store(self.storage, self.statement_timeout)

    @property
    def lake(self) -> Lake:
        catalog = self.catalog or self.home / "catalog.sqlite"
        return Lake(catalog, self.storage, self.home, self.statement_timeout, self.memory_limit)

    @property
    def dbt(self) -> Dbt:
        return Dbt(self.home, self.dbt_project, self.memory_limit)

    def require_source(self) -> Dsn:
        if self.source is None:
            raise UsageError(
                "LAKEHOUSE_SOURCE_URL is not set. Set it, in the environment or in .env, to DBTower's "
                "database: postgresql://user:password@host:5432/dbtower"
            )
        return self.source


def read_environment() -> dict[str, str]:
    """The environment over `.env` in the working directory. An empty value is unset."""
    return _set_values(read_env_file(Path(".env"))) | _set_values(os.environ)


def load_settings(env: Mapping[str, str] | None = None) -> Settings:
    """From `env` alone if it is given, else from the environment and `.env`."""
    env = read_environment() if env is None else _set_values(env)
    redaction.learn_environment(env)
    home = _folder("LAKEHOUSE_HOME", env.get("LAKEHOUSE_HOME", ".lakehouse"))
    return Settings(
        home=home,
        storage=_storage(env, home),
        source=database(env, "LAKEHOUSE_SOURCE_URL"),
        catalog=database(env, "LAKEHOUSE_CATALOG_URL"),
        writeback=database(env, "LAKEHOUSE_WRITEBACK_URL"),
        webhook_url=http_url(env, "LAKEHOUSE_WEBHOOK_URL"),
        targets=_path("LAKEHOUSE_TARGETS", env["LAKEHOUSE_TARGETS"]) if "LAKEHOUSE_TARGETS" in env else None,
        lookback_days=whole_number(env, "LAKEHOUSE_LOOKBACK_DAYS", 2, 1, 365),
        retention_days=whole_number(env, "LAKEHOUSE_SOURCE_RETENTION_DAYS", SNAPSHOT_RETENTION_DAYS, 1, 3650),
        max_silent_fraction=number(env, "LAKEHOUSE_MAX_SILENT_FRACTION", 0.5, 0, 1),
        source_connections=whole_number(env, "LAKEHOUSE_SOURCE_CONNECTIONS", 2, 1, 32),
        statement_timeout=number(env, "LAKEHOUSE_STATEMENT_TIMEOUT_SECONDS", 60, 1, 86400),
        memory_limit=f"{whole_number(env, 'LAKEHOUSE_MEMORY_MB', 1200, 256, 1_000_000)}MB",
        snapshot_days=whole_number(env, "LAKEHOUSE_SNAPSHOT_DAYS", 7, 0, 3650),
        deadman_hours=number(env, "LAKEHOUSE_DEADMAN_HOURS", 26, 0, 8760),
        dbt_project=_dbt_project(env),
        env=env,
    )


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


def _set_values(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in env.items() if value.strip()}


def _path(name: str, text: str) -> Path:
    try:
        path = Path(text).expanduser().resolve()
        # DuckDB and dbt take paths as UTF-8.
        str(path).encode()
    except UnicodeError:
        raise UsageError(f"{name}={text!a} leads to a name that is not UTF-8. Rename it.") from None
    except RuntimeError as error:
        raise UsageError(f"{name}={text} leads nowhere ({error}). Write the path in full.") from None
    return path


def _folder(name: str, text: str) -> Path:
    path = _path(name, text)
    if file := next((part for part in (path, *path.parents) if part.is_file()), None):
        raise UsageError(f"{name}={text} cannot be a directory: {file} is a file. Name another.")
    return path


def _storage(env: Mapping[str, str], home: Path) -> Location:
    name = "LAKEHOUSE_STORAGE_URL"
    text = env.get(name, str(home / "storage"))
    scheme, has_scheme, rest = text.partition("://")
    if not has_scheme and text.lower().startswith("s3:"):
        raise UsageError(f"{name}={text} lacks a slash. Write s3://bucket[/prefix].")
    if not has_scheme:
        return _folder(name, text)
    if scheme.lower() == "file":
        return _folder(name, unquote(rest))
    bucket, _, prefix = rest.partition("/")
    if scheme.lower() != "s3" or not re.fullmatch(r"[\w.-]+", bucket):
        shown = f"{scheme}://{rest.rpartition('@')[2]}"
        raise UsageError(f"{name}={shown} is neither a directory nor s3://bucket[/prefix].")
    # DuckDB would read these as a pattern or as options, and so reach other objects than we do.
    if re.search(r"[*?\[\\]|(^|/)\.\.?(/|$)", prefix):
        raise UsageError(f"{name}={text} has *, ?, [, \\ or a part of dots in its prefix. Choose another.")
    for key in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        if key not in env:
            raise UsageError(f"{name}={text} needs {key}. Set it too.")
    endpoint = http_url(env, "AWS_ENDPOINT_URL")
    return S3Location(
        bucket=bucket,
        prefix="/".join(part for part in prefix.split("/") if part),
        endpoint=endpoint.rstrip("/") if endpoint else None,
        region=env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION", "us-east-1"),
        access_key=env["AWS_ACCESS_KEY_ID"],
        secret_key=env["AWS_SECRET_ACCESS_KEY"],
        session_token=env.get("AWS_SESSION_TOKEN"),
    )


def _dbt_project(env: Mapping[str, str]) -> Path:
    name = "LAKEHOUSE_DBT_PROJECT"
    project = _path(name, env[name]) if name in env else PACKAGED_PROJECT
    if not (project / "dbt_project.yml").is_file():
        raise UsageError(
            f"{name}={project} holds no dbt_project.yml. Name a copy of dbt_project/, or unset it."
        )
    return project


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


def whole_number(env: Mapping[str, str], name: str, default: int, low: int, high: int) -> int:
    value = number(env, name, default, low, high)
    if not value.is_integer():
        raise UsageError(f"{name}={env[name]} is not a whole number. The default is {default}.")
    return int(value)
