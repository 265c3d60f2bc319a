"""Checks that the set-up works. It changes nothing but one probe object in the storage."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from importlib.metadata import version

from lakehouse import alerts, grants
from lakehouse.doctor import databases, source, storage
from lakehouse.doctor.finding import Finding, Status, guarded
from lakehouse.settings import Settings, http_url
from lakehouse.targets import read_targets

_EXTENSIONS = ("ducklake", "httpfs", "postgres-scanner", "sqlite-scanner")
_LOW_DISK_BYTES = 2 << 30
_UNSET = {
    "write-back": "LAKEHOUSE_WRITEBACK_URL is not set: DBTower gets no long-term baseline",
    "catalog": "LAKEHOUSE_CATALOG_URL is not set: the catalog is a file in the home",
}


def examine(settings: Settings, test_alert: bool = False) -> Iterator[Finding]:
    reader, timeout = settings.require_source(), settings.statement_timeout
    yield from guarded("versions", _versions())
    yield from guarded("home", _home(settings))
    yield from guarded("targets", _targets(settings))
    logins = (
        ("source", reader, grants.for_reader, source.check_source),
        ("write-back", settings.writeback, grants.for_writer, databases.check_writer),
        ("catalog", settings.catalog, databases.catalog_needs, databases.check_catalog),
    )
    for subject, dsn, needs, check in logins:
        if dsn:
            yield from guarded(subject, databases.check_login(subject, dsn, timeout, needs, check))
        else:
            yield Finding(Status.OFF, subject, _UNSET[subject])
    yield from guarded("storage", storage.check_storage(settings))
    yield from guarded("lake", storage.check_lake(settings))
    yield from guarded("metabase", _metabase(settings))
    yield _webhook(settings, test_alert)


def remedy(findings: Iterable[Finding]) -> str:
    """The SQL for everything that is missing, by database."""
    by_database: dict[str, list[str]] = {}
    for finding in findings:
        for statement in finding.sql:
            by_database.setdefault(finding.database, []).append(statement)
    return "\n\n".join(
        "\n".join([f"-- Run in {' '.join(database.split())}, as an administrator:", *statements])
        for database, statements in by_database.items()
    )


def _versions() -> Iterator[Finding]:
    duckdb = version("duckdb")
    if odd := [name for name in _EXTENSIONS if version(f"duckdb-extension-{name}") != duckdb]:
        install = " ".join(f"duckdb-extension-{name}=={duckdb}" for name in odd)
        yield Finding(
            Status.FAIL, "versions", f"DuckDB {duckdb} needs its own extensions: pip install {install}"
        )
    else:
        names = ("dbtower-lakehouse", "duckdb", "dbt-core", "dbt-duckdb")
        yield Finding(Status.OK, "versions", ", ".join(f"{name} {version(name)}" for name in names))


def _home(settings: Settings) -> Iterator[Finding]:
    settings.home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=settings.home) as probe:
        os.write(probe.fileno(), b"probe")
    free = shutil.disk_usage(settings.home).free
    status = Status.WARN if free < _LOW_DISK_BYTES else Status.OK
    yield Finding(status, "home", f"{settings.home} can be written, and has {free / (1 << 30):.1f} GiB free")


def _targets(settings: Settings) -> Iterator[Finding]:
    if settings.targets is None:
        yield Finding(Status.OFF, "targets", "LAKEHOUSE_TARGETS is not set: the defaults apply")
    else:
        read_targets(settings.targets)
        yield Finding(Status.OK, "targets", f"{settings.targets} is valid")


def _metabase(settings: Settings) -> Iterator[Finding]:
    import requests

    name = "LAKEHOUSE_METABASE_URL"
    if address := http_url(settings.env, name):
        try:
            requests.get(f"{address.rstrip('/')}/api/health", timeout=5).raise_for_status()
        except requests.RequestException as error:
            detail = f"{address} does not answer as healthy ({type(error).__name__}). Check it, and {name}."
            yield Finding(Status.FAIL, "metabase", detail)
        else:
            yield Finding(Status.OK, "metabase", f"{address} is healthy")


def _webhook(settings: Settings, test_alert: bool) -> Finding:
    if settings.webhook_url is None:
        status = Status.FAIL if test_alert else Status.OFF
        return Finding(status, "webhook", "LAKEHOUSE_WEBHOOK_URL is not set: alerts are only logged")
    if not test_alert:
        return Finding(Status.OK, "webhook", "it is set, but not tried: --test-alert posts a message")
    if alerts.announce(settings, "This is a test from `lakehouse doctor`. Alerts will arrive here."):
        return Finding(Status.OK, "webhook", "it took a test message")
    return Finding(Status.FAIL, "webhook", "It did not take a test message. Check LAKEHOUSE_WEBHOOK_URL.")
