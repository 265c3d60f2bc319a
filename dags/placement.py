"""Where the tasks run: on the scheduler's host, or on workers that each have a home of their own."""

from typing import Any

from airflow.sdk import conf

from elt.errors import UsageError
from elt.storage.store import S3Location
from lakehouse.config.settings import CATALOG_SETTING, load_settings_leniently, read_environment
from lakehouse.config.values import switch


def has_many_homes() -> bool:
    is_local = "LocalExecutor" in conf.get("core", "executor").partition(",")[0]
    return not is_local and not switch(read_environment({}), "LAKEHOUSE_ONE_HOST")


def require_shared_stores() -> None:
    """Otherwise each worker would keep a part of the archive, or a lake, that no other can see."""
    if not has_many_homes():
        return
    settings = load_settings_leniently()
    local = {
        "LAKEHOUSE_STORAGE_URL to s3://bucket[/prefix]": not isinstance(settings.storage, S3Location),
        f"{CATALOG_SETTING} to a PostgreSQL database": CATALOG_SETTING not in settings.env,
    }
    if to_set := [advice for advice, is_local in local.items() if is_local]:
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
