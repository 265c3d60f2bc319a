"""The SQL that opens the lake read-only in another DuckDB client. It holds no password and no key."""

from dataclasses import replace
from pathlib import Path

from psycopg2.extensions import make_dsn

from elt.postgres import Dsn
from elt.sql import literal
from elt.storage.store import S3Location
from publish.lake import Lake, s3_options

# Only libpq parameters that are known not to be secret are printed.
_PRINTED_PARAMS = (
    *("service", "host", "hostaddr", "port", "dbname", "user", "options", "target_session_attrs"),
    *("sslmode", "sslrootcert", "sslcert", "sslkey", "sslcrl", "channel_binding", "gssencmode", "passfile"),
)
_PRINTED_S3_OPTIONS = ("region", "endpoint", "url_style", "use_ssl")


def attach_sql(lake: Lake, at: int | None = None) -> str:
    extensions = ["ducklake", "postgres" if isinstance(lake.catalog, Dsn) else "sqlite"]
    options = ["READ_ONLY", "CREATE_IF_NOT_EXISTS false", f"DATA_PATH {literal(lake.data_path)}"]
    lines = []
    if isinstance(lake.storage, S3Location):
        extensions.append("httpfs")
        lines += _storage_settings(lake.storage)
    if isinstance(lake.catalog, Dsn):
        params = {name: value for name, value in lake.catalog.params.items() if name in _PRINTED_PARAMS}
        path = "postgres:" + make_dsn(**params)
        lines.append(
            "-- The catalog's password comes from PGPASSWORD or ~/.pgpass. Or add password=... below."
        )
    else:
        path = f"sqlite:{lake.catalog}"
        if isinstance(lake.storage, Path) and lake.storage.is_relative_to(lake.catalog.parent):
            # The home may have been moved since the catalog recorded its path.
            options.append("OVERRIDE_DATA_PATH true")
    if at is not None:
        options.append(f"SNAPSHOT_VERSION {at}")
    return "\n".join(
        [
            *(f"INSTALL {name}; LOAD {name};" for name in extensions),
            *lines,
            f"ATTACH IF NOT EXISTS {literal('ducklake:' + path)} AS lake ({', '.join(options)});",
            "USE lake;",
        ]
    )


def _storage_settings(storage: S3Location) -> list[str]:
    # With placeholder keys, nothing is asked of the credential chain.
    options = s3_options(replace(storage, access_key="unused", secret_key="unused"))
    settings = {f"s3_{name}": value for name, value in options.items() if name in _PRINTED_S3_OPTIONS}
    if storage.ca_bundle:
        settings["ca_cert_file"] = str(storage.ca_bundle)
    return [
        *(f"SET GLOBAL {name} = {literal(value)};" for name, value in settings.items()),
        "-- The storage's keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Or fill in this line:",
        "-- SET GLOBAL s3_access_key_id = '...'; SET GLOBAL s3_secret_access_key = '...';",
    ]
