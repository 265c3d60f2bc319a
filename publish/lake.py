"""Connections to the DuckLake, on either catalog and either storage."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from psycopg2.extensions import make_dsn

from elt.errors import LakehouseError, TransientError, UsageError, first_line
from elt.postgres import Dsn, Session
from elt.sql import literal
from elt.storage.store import Location, S3Location, url

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

log = logging.getLogger(__name__)

# How often an open connection looks for renewed S3 keys.
KEY_CHECK_SECONDS = 60.0
NOTHING_PUBLISHED = "Nothing has been published yet. Run `lakehouse run`, or `lakehouse rebuild`."


@dataclass(frozen=True)
class Lake:
    # PostgreSQL, or a SQLite file: unlike a DuckDB file, that can be read during a publish.
    catalog: Dsn | Path
    storage: Location
    workdir: Path
    timeout: float = 60
    memory_limit: str = "1200MB"

    @property
    def data_path(self) -> str:
        """DuckLake deletes any file here that is not in its catalog, so nothing else is kept here."""
        return url(self.storage, "lake/")


def extension_path(name: str) -> Path:
    """DuckDB's own signed build, from its wheel: nothing is downloaded at run time."""
    return next(Path(str(files(f"duckdb_extension_{name}"))).rglob(f"{name}.duckdb_extension"))


@contextmanager
def connect(lake: Lake, read_only: bool = True, at: int | None = None) -> Iterator["DuckDBPyConnection"]:
    """The lake, attached as `lake` and made the default. Writers go through `publish.lock`."""
    import duckdb

    if isinstance(lake.catalog, Dsn):
        # Connect once without DuckDB, whose errors are less specific and quote the password.
        Session(lake.catalog, "catalog", lake.timeout).close()
    elif read_only and not lake.catalog.exists():
        raise LakehouseError(NOTHING_PUBLISHED)
    with (
        TemporaryDirectory(prefix="lakehouse-") as spill,
        duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "memory_limit": lake.memory_limit,
                "temp_directory": spill,
            }
        ) as con,
    ):
        try:
            con.execute("set global TimeZone = 'UTC'; set enable_progress_bar = false")
            _attach(con, lake, read_only, at)
            with _renewing_keys(con, lake.storage):
                yield con
        except duckdb.Error as error:
            if (failure := _failure(error, lake)) is None:
                raise
            raise failure from error
        finally:
            # Roll back here: inside `close`, a rollback that cannot reach the catalog aborts the process.
            with suppress(duckdb.Error):
                con.rollback()


def s3_options(location: S3Location) -> dict[str, str]:
    """How DuckDB reaches this storage, by the names of its `s3_` settings, with the keys valid now."""
    # botocore is slow to import.
    from elt.storage.credentials import current_keys

    keys = current_keys(location)
    options = {
        "access_key_id": str(keys.access_key),
        "secret_access_key": str(keys.secret_key),
        "region": location.region,
    }
    if keys.token:
        options["session_token"] = keys.token
    if location.endpoint:
        parts = urlsplit(location.endpoint)
        secure = str(parts.scheme == "https").lower()
        options |= {"endpoint": parts.netloc + parts.path, "url_style": "path", "use_ssl": secure}
    return options


def _storage_secret(location: S3Location) -> str:
    names = {"access_key_id": "key_id", "secret_access_key": "secret"}
    secret = {names.get(name, name): value for name, value in s3_options(location).items()}
    return f"create or replace secret storage (type s3, {_options(secret)})"


@contextmanager
def _renewing_keys(con: "DuckDBPyConnection", storage: Location) -> Iterator[None]:
    """Give DuckDB the chain's new keys for as long as the connection is open.

    A transaction keeps the keys that it began with.
    """
    if not isinstance(storage, S3Location) or storage.access_key:
        yield
        return
    closing, cursor = threading.Event(), con.cursor()

    def renew() -> None:
        while not closing.wait(KEY_CHECK_SECONDS):
            try:
                cursor.execute(_storage_secret(storage))
            except Exception as error:
                log.warning("DuckDB keeps its present S3 keys for now. %s", first_line(error))

    thread = threading.Thread(target=renew, name="s3-keys", daemon=True)
    thread.start()
    try:
        yield
    finally:
        closing.set()
        thread.join()
        cursor.close()


def _attach(con: "DuckDBPyConnection", lake: Lake, read_only: bool, at: int | None) -> None:
    _load(con, "ducklake")
    if isinstance(lake.storage, S3Location):
        _load(con, "httpfs")
        con.execute(_storage_secret(lake.storage))
        if lake.storage.ca_bundle:
            con.execute(f"set global ca_cert_file = {literal(lake.storage.ca_bundle)}")
        con.execute(f"set global http_timeout = {int(min(lake.timeout, 10))}; set global http_retries = 1")
    options: dict[str, object] = {"data_path": lake.data_path, "data_inlining_row_limit": 0}
    if isinstance(lake.catalog, Dsn):
        _load(con, "postgres_scanner")
        con.execute(f"set global pg_statement_timeout_millis = {int(lake.timeout * 1000)}")
        # In a secret, the password shows in no error and no system table.
        params = lake.catalog.guarded_params
        login = {name: params.pop(name) for name in ("password",) if name in params} or {"passfile": ""}
        con.execute(f"create secret catalog (type postgres, {_options(login)})")
        path = "postgres:" + make_dsn(**params)
        options["meta_secret"] = "catalog"
    else:
        _load(con, "sqlite_scanner")
        path = f"sqlite:{lake.catalog}"
        options["meta_busy_timeout"] = int(lake.timeout * 1000)
        # If the storage is inside the home folder, the folder can be moved and still open.
        if isinstance(lake.storage, Path) and lake.storage.is_relative_to(lake.catalog.parent):
            options["override_data_path"] = True
        if not read_only:
            lake.catalog.parent.mkdir(parents=True, exist_ok=True)
            options["meta_journal_mode"] = "WAL"
    if read_only:
        options |= {"read_only": True, "create_if_not_exists": False}
    if at is not None:
        options["snapshot_version"] = at
    con.execute(f"attach {literal('ducklake:' + path)} as lake ({_options(options)}); use lake")


def _load(con: "DuckDBPyConnection", extension: str) -> None:
    con.execute(f"load {literal(extension_path(extension))}")


def _options(options: Mapping[str, object]) -> str:
    return ", ".join(
        f"{name} {literal(value) if isinstance(value, str) else value}" for name, value in options.items()
    )


def _failure(error: Exception, lake: Lake) -> LakehouseError | None:
    """Translate an error of the catalog or the storage. Returns None for an error in the statement."""
    import duckdb

    text = first_line(error)
    if "does not exist - and creating a new DuckLake is explicitly disabled" in text:
        return LakehouseError(NOTHING_PUBLISHED)
    if "does not match existing data path" in text:
        return UsageError(
            f"The catalog belongs to another storage than {lake.data_path}. Correct LAKEHOUSE_STORAGE_URL, "
            "or start an empty catalog and run `lakehouse rebuild`."
        )
    if "No snapshot found" in text:
        return UsageError(
            f"{text}. It may have expired: `lake_version` in pipeline_run_log has the versions."
        )
    if isinstance(
        error, duckdb.IOException | duckdb.TransactionException | duckdb.ConnectionException
    ) or any(
        sign in str(error) for sign in ("Failed to execute query", "Failed to prepare", "Unable to connect")
    ):
        return TransientError(f"The lake's catalog or storage failed: {text}. Check both, and run again.")
    return None
