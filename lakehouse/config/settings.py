"""Settings, from the environment and `.env`."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from elt.errors import UsageError
from elt.postgres import Dsn
from elt.specs import SNAPSHOT_RETENTION_DAYS
from elt.storage.factory import open_store
from elt.storage.store import Location, Store
from elt.transform.dbt_runner import PACKAGED_PROJECT, Dbt
from lakehouse import redaction
from lakehouse.config.envfile import read_env_file
from lakehouse.config.own_models import own_models_folder
from lakehouse.config.storage import storage_location
from lakehouse.config.values import (
    database,
    http_url,
    local_folder,
    local_path,
    number,
    optional_path,
    switch,
    whole_number,
)
from publish.lake import Lake

CATALOG_SETTING = "LAKEHOUSE_CATALOG_URL"
SOURCE_SETTING = "LAKEHOUSE_SOURCE_URL"
_MASK_SETTING = "LAKEHOUSE_MASK_LITERALS"
_PIECE_ROWS = 50_000_000
_T = TypeVar("_T")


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
    start_delay_minutes: int = 30
    # By setting: why its value was not used. See `load_settings_leniently`.
    problems: Mapping[str, str] = field(default_factory=dict)
    mask_literals: bool = False
    piece_rows: int = _PIECE_ROWS

    @cached_property
    def store(self) -> Store:
        return open_store(self.storage, self.statement_timeout)

    @property
    def lake(self) -> Lake:
        catalog = self.catalog or self.home / "catalog.sqlite"
        return Lake(catalog, self.storage, self.home, self.statement_timeout, self.memory_limit)

    @property
    def dbt(self) -> Dbt:
        return Dbt(self.home, self.dbt_project, self.memory_limit, own_models=own_models_folder(self.env))

    def require_valid(self) -> None:
        if self.problems:
            raise UsageError("\n".join(dict.fromkeys(self.problems.values())))

    def require_source(self) -> Dsn:
        if SOURCE_SETTING in self.problems:
            raise UsageError(self.problems[SOURCE_SETTING])
        if self.source is None:
            raise UsageError(
                "LAKEHOUSE_SOURCE_URL is not set. Set it, in the environment or in .env, to DBTower's "
                "database: postgresql://user:password@host:5432/dbtower"
            )
        return self.source


def read_environment(problems: dict[str, str] | None = None) -> dict[str, str]:
    """The environment over `.env` in the working directory. An empty value is unset."""
    return _set_values(read_env_file(Path(".env"), problems)) | _set_values(os.environ)


def load_settings(env: Mapping[str, str] | None = None) -> Settings:
    """From `env` alone if it is given, else from the environment and `.env`."""
    settings = load_settings_leniently(env)
    settings.require_valid()
    return settings


def load_settings_leniently(env: Mapping[str, str] | None = None) -> Settings:
    """For a run, which saves rows first. Only a bad home or storage is an error here.

    Any other bad setting gets its default and is listed in `problems`.
    """
    problems: dict[str, str] = {}
    given = read_environment(problems) if env is None else _set_values(env)
    redaction.learn_environment(given)
    home = local_folder("LAKEHOUSE_HOME", given.get("LAKEHOUSE_HOME", ".lakehouse"))

    def read(parse: Callable[..., _T], name: str, *limits: float) -> _T:
        try:
            return parse(given, name, *limits)
        except UsageError as error:
            problems[name] = str(error)
            return parse({}, name, *limits)

    return Settings(
        home=home,
        storage=storage_location(given, home),
        source=read(database, SOURCE_SETTING),
        catalog=read(database, CATALOG_SETTING),
        writeback=read(database, "LAKEHOUSE_WRITEBACK_URL"),
        webhook_url=read(http_url, "LAKEHOUSE_WEBHOOK_URL"),
        targets=read(optional_path, "LAKEHOUSE_TARGETS"),
        lookback_days=read(whole_number, "LAKEHOUSE_LOOKBACK_DAYS", 2, 1, 365),
        retention_days=read(
            whole_number, "LAKEHOUSE_SOURCE_RETENTION_DAYS", SNAPSHOT_RETENTION_DAYS, 1, 3650
        ),
        max_silent_fraction=read(number, "LAKEHOUSE_MAX_SILENT_FRACTION", 0.5, 0, 1),
        source_connections=read(whole_number, "LAKEHOUSE_SOURCE_CONNECTIONS", 2, 1, 32),
        statement_timeout=read(number, "LAKEHOUSE_STATEMENT_TIMEOUT_SECONDS", 60, 1, 86400),
        memory_limit=f"{read(whole_number, 'LAKEHOUSE_MEMORY_MB', 1200, 256, 1_000_000)}MB",
        snapshot_days=read(whole_number, "LAKEHOUSE_SNAPSHOT_DAYS", 7, 0, 3650),
        deadman_hours=read(number, "LAKEHOUSE_DEADMAN_HOURS", 26, 0, 8760),
        dbt_project=read(_dbt_project, "LAKEHOUSE_DBT_PROJECT"),
        env=given,
        start_delay_minutes=read(whole_number, "LAKEHOUSE_START_DELAY_MINUTES", 30, 0, 1440),
        piece_rows=read(whole_number, "LAKEHOUSE_PIECE_ROWS", _PIECE_ROWS, 1, 10**12),
        problems=problems,
        # A misspelt value masks, since a literal that has been stored cannot be taken back.
        mask_literals=read(switch, _MASK_SETTING) or _MASK_SETTING in problems,
    )


def _set_values(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value.strip() for name, value in env.items() if value.strip()}


def _dbt_project(env: Mapping[str, str], name: str) -> Path:
    project = local_path(name, env[name]) if name in env else PACKAGED_PROJECT
    if not (project / "dbt_project.yml").is_file():
        raise UsageError(
            f"{name}={project} holds no dbt_project.yml. Name a copy of dbt_project/, or unset it."
        )
    return project
