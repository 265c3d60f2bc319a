"""Keeps the developer's own settings, and with them their real servers, out of the tests."""

import os

_SCRUBBED = ("LAKEHOUSE_", "AWS_", "PG", "MINIO_", "MC_", "DBT_", "AIRFLOW", "MB_", "METABASE_", "COMPOSE_")
_OFFLINE = {
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DO_NOT_TRACK": "1",
    "MC_UPDATE": "off",
    "MINIO_UPDATE": "off",
    "NO_PROXY": "127.0.0.1,localhost",
    "no_proxy": "127.0.0.1,localhost",
}


def scrub() -> None:
    for name in [name for name in os.environ if name.startswith(_SCRUBBED)]:
        del os.environ[name]
    os.environ.update(_OFFLINE)
