"""Small lakes made with plain SQL, on either pair of catalog and storage, and commands run against them."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import pytest

from lakehouse.cli import invoke
from lakehouse.config.settings import Settings, load_settings
from publish.lake import connect
from publish.lock import locked

BACKENDS = ("embedded", pytest.param("servers", marks=pytest.mark.slow))


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


def lake_env(request: pytest.FixtureRequest, backend: str, home: Path) -> dict[str, str]:
    env = {"LAKEHOUSE_HOME": str(home)}
    if backend == "servers":
        minio = request.getfixturevalue("minio")
        env |= minio.env | {
            "LAKEHOUSE_STORAGE_URL": f"s3://{minio.create_bucket()}/prod",
            "LAKEHOUSE_CATALOG_URL": request.getfixturevalue("postgres").create_database(),
        }
    return env


def write_lake(env: dict[str, str], *statements: str) -> Settings:
    """Each statement is a snapshot of its own."""
    settings = load_settings(env)
    with locked(settings.lake) as writer:
        writer.write(lambda con: [con.execute(statement) for statement in statements])
    return settings


def read_lake(settings: Settings, query: str, at: int | None = None) -> list[tuple[Any, ...]]:
    with connect(settings.lake, at=at) as con:
        return con.execute(query).fetchall()


def command(capsys: pytest.CaptureFixture[str], env: dict[str, str], *args: str) -> Outcome:
    """Run a command in this process, with these settings and no `.env`."""
    capsys.readouterr()
    with (
        mock.patch.dict(os.environ, env),
        mock.patch("lakehouse.config.settings.read_env_file", return_value={}),
    ):
        status = invoke(args)
    return Outcome(status, *capsys.readouterr())
