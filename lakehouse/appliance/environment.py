"""From what a person writes in `.env` to the settings of the pipeline, Airflow and provisioning."""

from collections.abc import Mapping
from pathlib import Path

from elt.errors import UsageError
from lakehouse.appliance import workers
from lakehouse.appliance.keys import Keys, read_keys
from lakehouse.appliance.layout import ABSENT, Layout, database_url
from lakehouse.config.settings import load_settings_leniently

Env = Mapping[str, str]

DEMO_PASSWORD = "lakehouse-demo-1"
AIRFLOW_USER = "admin"
MINIO_USER = "lakehouse"
BUCKET = "lakehouse"
KEYS = "keys.json"
DEMO_TARGETS = "demo-targets.toml"
# These settings name real servers, where the demo's made-up rows must not go.
_OUTSIDE = ("STORAGE_URL", "CATALOG_URL", "WRITEBACK_URL", "BACKUP_URL")


def is_demo(given: Env) -> bool:
    """Whether this is the demo. docker-compose.yml picks the volumes by the same test."""
    return "LAKEHOUSE_SOURCE_URL" not in given


def superuser_url(given: Env, layout: Layout) -> str:
    return database_url(layout.postgres, "postgres", "postgres", given["LAKEHOUSE_POSTGRES_PASSWORD"])


def complete(given: Env, layout: Layout) -> dict[str, str]:
    """The environment of every process. The user's settings win, but the demo uses its own source."""
    keys = read_keys(layout.path(KEYS))
    env = {
        "LAKEHOUSE_HOME": str(layout.path("home")),
        **_storage(given, layout),
        **_catalog(given, layout, keys),
        **({} if layout.metabase == ABSENT else {"LAKEHOUSE_METABASE_URL": layout.metabase}),
        "LAKEHOUSE_METABASE_CATALOG_PASSWORD": keys.catalog_reader,
        "LAKEHOUSE_METABASE_S3_SECRET_KEY": keys.storage_reader,
        **given,
        **(_demo(given, layout) if is_demo(given) else {}),
    }
    return _airflow(layout, keys, load_settings_leniently(env).source_connections) | env


def _storage(given: Env, layout: Layout) -> dict[str, str]:
    if "LAKEHOUSE_STORAGE_URL" in given:
        return {}
    return {
        "LAKEHOUSE_STORAGE_URL": f"s3://{BUCKET}",
        "AWS_ENDPOINT_URL": layout.minio,
        "AWS_ACCESS_KEY_ID": MINIO_USER,
        "AWS_SECRET_ACCESS_KEY": given["LAKEHOUSE_MINIO_PASSWORD"],
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def without_stray_keys(given: Env) -> dict[str, str]:
    """Drop the AWS settings unless LAKEHOUSE_STORAGE_URL is set: a shell often has some for other work."""
    if "LAKEHOUSE_STORAGE_URL" in given:
        return dict(given)
    # The bundled MinIO has no TLS, but the backup's storage may need the CA.
    return {name: v for name, v in given.items() if name == "AWS_CA_BUNDLE" or not name.startswith("AWS_")}


def _catalog(given: Env, layout: Layout, keys: Keys) -> dict[str, str]:
    if "LAKEHOUSE_CATALOG_URL" in given:
        return {}
    env = {"LAKEHOUSE_CATALOG_URL": database_url(layout.postgres, "catalog", "catalog", keys.catalog)}
    # Only the containers that set things up are given the superuser's password.
    if "LAKEHOUSE_POSTGRES_PASSWORD" in given:
        env["LAKEHOUSE_METABASE_CATALOG_ADMIN_URL"] = superuser_url(given, layout)
    return env


def _demo(given: Env, layout: Layout) -> dict[str, str]:
    for name in (f"LAKEHOUSE_{name}" for name in _OUTSIDE):
        if name in given:
            raise UsageError(
                f"{name} is set but LAKEHOUSE_SOURCE_URL is not, and the demo's made-up rows must not go "
                "there. Set LAKEHOUSE_SOURCE_URL, or move .env aside to run the demo."
            )
    source = database_url(layout.demo_source, "dbtower", "postgres", DEMO_PASSWORD)
    return {
        "LAKEHOUSE_SOURCE_URL": source,
        "LAKEHOUSE_WRITEBACK_URL": source,
        "LAKEHOUSE_TARGETS": str(layout.path(DEMO_TARGETS)),
        "LAKEHOUSE_START_DELAY_MINUTES": "0",
    }


def _airflow(layout: Layout, keys: Keys, source_connections: int) -> dict[str, str]:
    metadata = database_url(layout.postgres, "airflow", "airflow", keys.airflow_database)
    options: dict[str, dict[str, object]] = {
        "core": {
            "executor": "LocalExecutor",
            "auth_manager": "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager",
            "dags_folder": layout.dags,
            "load_examples": False,
            "dags_are_paused_at_creation": False,
            "execution_api_server_url": f"{layout.airflow}/execution/",
            "fernet_key": keys.airflow_fernet,
            "hostname_callable": "socket.gethostname",
            # Per run. Locks enforce the source's limit; this keeps tasks from queueing on them.
            "max_active_tasks_per_dag": source_connections,
            "parallelism": source_connections + 2,
        },
        "database": {"sql_alchemy_conn": metadata.replace("postgresql", "postgresql+psycopg2", 1)},
        "api": {"host": "127.0.0.1", "secret_key": keys.airflow_sessions},
        "api_auth": {"jwt_secret": keys.airflow_tokens, "jwt_algorithm": "HS256"},
        # The DAG files change only with an upgrade, which restarts everything.
        "dag_processor": {"min_file_process_interval": 3600, "parsing_processes": 1},
        "workers": {
            # A finished task may keep its worker for one more interval.
            "min_heartbeat_interval": 2,
            # A busy host is slow to answer, and a task must not be killed for that.
            "execution_api_timeout": 60,
            "max_failed_heartbeats": 30,
        },
        "logging": {"colored_console_log": False},
    }
    if with_workers := workers.are_on(layout):
        for section, values in workers.airflow_options(layout, keys).items():
            options.setdefault(section, {}).update(values)
    return {
        **({"LAKEHOUSE_PIECE_QUEUE": workers.PIECE_QUEUE} if with_workers else {}),
        "AIRFLOW_HOME": str(layout.path("airflow-home")),
        "PYTHONPATH": str(Path(layout.dags).parent),
        **{
            f"AIRFLOW__{section}__{name}".upper(): str(value)
            for section, values in options.items()
            for name, value in values.items()
        },
    }
