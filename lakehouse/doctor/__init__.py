"""Checks that the set-up works. It writes only a probe in the storage, and the backup's own record."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from importlib.metadata import version

from elt import clock
from lakehouse.alerting import alerts
from lakehouse.config.settings import Settings
from lakehouse.config.times import TIME_ZONE_SETTING, show_time, time_zone
from lakehouse.config.values import http_url
from lakehouse.doctor import databases, grants, identity, server, source, storage, targets
from lakehouse.doctor.diagnosis import Diagnosis, Status, guarded
from lakehouse.upkeep import backup

_EXTENSIONS = ("ducklake", "httpfs", "postgres-scanner", "sqlite-scanner")
_LOW_DISK_BYTES = 2 << 30
_POOLED = (
    "is behind a transaction pooler, such as PgBouncer. The lake's lock belongs to a session, so two runs "
    "could publish at once. Point LAKEHOUSE_CATALOG_URL at PostgreSQL itself, or at a pool in session mode."
)
_UNSET = {
    "write-back": "LAKEHOUSE_WRITEBACK_URL is not set: DBTower gets no long-term baseline",
    "catalog": "LAKEHOUSE_CATALOG_URL is not set: the catalog is a file in the home",
}


def examine(settings: Settings, test_alert: bool = False) -> Iterator[Diagnosis]:
    reader, timeout = settings.require_source(), settings.statement_timeout
    for problem in dict.fromkeys(settings.problems.values()):
        yield Diagnosis(Status.FAIL, "settings", f"{problem} The checks below go by its default.")
    yield from guarded("versions", _versions())
    yield from guarded("home", _home(settings))
    if TIME_ZONE_SETTING in settings.env:
        yield from guarded("time zone", _time_zone(settings))
    if settings.mask_literals:
        yield Diagnosis(Status.OK, "literals", "masked before they are archived")
    yield from guarded("targets", targets.check_targets(settings))
    logins = (
        ("source", reader, grants.for_reader, source.check_source),
        ("write-back", settings.writeback, grants.for_writer, databases.check_writer),
        ("catalog", settings.catalog, databases.catalog_needs, databases.check_catalog),
    )
    pooled = settings.catalog is not None and server.shares_sessions(settings.catalog)
    for subject, dsn, needs, check in logins:
        if subject == "catalog" and pooled:
            yield Diagnosis(Status.FAIL, subject, f"{dsn} {_POOLED}")
        elif dsn:
            yield from guarded(subject, databases.check_login(subject, dsn, timeout, needs, check))
        else:
            yield Diagnosis(Status.OFF, subject, _UNSET[subject])
    yield from guarded("storage", storage.check_storage(settings))
    yield from guarded("storage", identity.check_identities(settings))
    if not pooled:
        yield from guarded("lake", storage.check_lake(settings))
    yield from guarded("backup", _backup(settings))
    yield from guarded("metabase", _metabase(settings))
    yield _webhook(settings, test_alert)


def remedy(diagnoses: Iterable[Diagnosis]) -> str:
    """The SQL for everything that is missing, by database."""
    by_database: dict[str, list[str]] = {}
    for diagnosis in diagnoses:
        for statement in diagnosis.sql:
            by_database.setdefault(diagnosis.database, []).append(statement)
    return "\n\n".join(
        "\n".join([f"-- Run in {' '.join(database.split())}, as an administrator:", *statements])
        for database, statements in by_database.items()
    )


def _versions() -> Iterator[Diagnosis]:
    duckdb = version("duckdb")
    if odd := [name for name in _EXTENSIONS if version(f"duckdb-extension-{name}") != duckdb]:
        install = " ".join(f"duckdb-extension-{name}=={duckdb}" for name in odd)
        yield Diagnosis(
            Status.FAIL, "versions", f"DuckDB {duckdb} needs its own extensions: pip install {install}"
        )
    else:
        names = ("dbtower-lakehouse", "duckdb", "dbt-core", "dbt-duckdb")
        yield Diagnosis(Status.OK, "versions", ", ".join(f"{name} {version(name)}" for name in names))


def _home(settings: Settings) -> Iterator[Diagnosis]:
    settings.home.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=settings.home) as probe:
        os.write(probe.fileno(), b"probe")
    free = shutil.disk_usage(settings.home).free
    status = Status.WARN if free < _LOW_DISK_BYTES else Status.OK
    yield Diagnosis(
        status, "home", f"{settings.home} can be written, and has {free / (1 << 30):.1f} GiB free"
    )


def _time_zone(settings: Settings) -> Iterator[Diagnosis]:
    zone = time_zone(settings.env)
    yield Diagnosis(Status.OK, "time zone", f"{zone}, where it is {show_time(clock.now(), zone)}")


def _backup(settings: Settings) -> Iterator[Diagnosis]:
    if backup.is_configured(settings):
        yield Diagnosis(Status.OK, "backup", backup.check(settings))
    else:
        yield Diagnosis(Status.OFF, "backup", "LAKEHOUSE_BACKUP_URL is not set: the archive is not backed up")


def _metabase(settings: Settings) -> Iterator[Diagnosis]:
    import requests

    name = "LAKEHOUSE_METABASE_URL"
    if address := http_url(settings.env, name):
        try:
            requests.get(f"{address.rstrip('/')}/api/health", timeout=5).raise_for_status()
        except requests.RequestException as error:
            detail = f"{address} does not answer as healthy ({type(error).__name__}). Check it, and {name}."
            yield Diagnosis(Status.FAIL, "metabase", detail)
        else:
            yield Diagnosis(Status.OK, "metabase", f"{address} is healthy")


def _webhook(settings: Settings, test_alert: bool) -> Diagnosis:
    if settings.webhook_url is None:
        status = Status.FAIL if test_alert else Status.OFF
        return Diagnosis(status, "webhook", "LAKEHOUSE_WEBHOOK_URL is not set: alerts are only logged")
    if not test_alert:
        return Diagnosis(Status.OK, "webhook", "it is set, but not tried: --test-alert posts a message")
    if alerts.announce(settings, "This is a test from `lakehouse doctor`. Alerts will arrive here."):
        return Diagnosis(Status.OK, "webhook", "it took a test message")
    return Diagnosis(Status.FAIL, "webhook", "It did not take a test message. Check LAKEHOUSE_WEBHOOK_URL.")
