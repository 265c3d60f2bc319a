"""Where the tasks run: on the scheduler's host, or on workers that each have a home of their own."""

from typing import Any

from airflow.sdk import conf

from elt.errors import UsageError
from elt.storage.store import S3Location
from lakehouse.config.settings import CATALOG_SETTING, load_settings_leniently, read_environment
from lakehouse.config.values import switch

_STORAGE_SETTING = "LAKEHOUSE_STORAGE_URL"


def has_many_homes() -> bool:
    is_local = "LocalExecutor" in conf.get("core", "executor").partition(",")[0]
    return not is_local and not switch(read_environment({}), "LAKEHOUSE_ONE_HOST")


def unshared_stores() -> dict[str, str]:
    """By setting, what it must be set to. Else each worker would keep what no other can see."""
    if not has_many_homes():
        return {}
    settings, unshared = load_settings_leniently(), {}
    if not isinstance(settings.storage, S3Location):
        unshared[_STORAGE_SETTING] = "s3://bucket[/prefix]"
    if CATALOG_SETTING not in settings.env:
        unshared[CATALOG_SETTING] = "a PostgreSQL database"
    return unshared


def require_shared_stores(only_saves_rows: bool = False) -> None:
    """Saving rows needs only the storage, so a missing catalog does not stop that."""
    unshared = unshared_stores()
    if _STORAGE_SETTING in unshared or (unshared and not only_saves_rows):
        to_set = (f"{setting} to {value}" for setting, value in unshared.items())
        raise UsageError(
            f"Airflow's workers must share the storage and the catalog. Set {' and '.join(to_set)}. "
            "If every task runs on one host, with one LAKEHOUSE_HOME, set LAKEHOUSE_ONE_HOST=true."
        )


def piece_options() -> dict[str, Any]:
    """The arguments of the task that builds pieces. A home builds one at a time."""
    if not has_many_homes():
        return {"max_active_tis_per_dag": 1}
    queue = read_environment({}).get("LAKEHOUSE_PIECE_QUEUE")
    return {"queue": queue} if queue else {}
