"""The connection that Metabase's DuckDB driver is given."""

import hashlib

from psycopg2.extensions import make_dsn

from elt.errors import UsageError
from elt.sql import literal
from publish.lake import s3_options
from publish.metabase.config import Access

SIGNATURE = "-- Written by lakehouse provision."


def connection_details(access: Access) -> dict[str, object]:
    for name, value in access.catalog.params.items():
        # The driver reads what follows a ? as options, and JDBC what follows a semicolon.
        if {"?", ";"} & set(value):
            raise UsageError(
                f"Metabase's driver cannot take a ? or a ; in the catalog's {name}. Choose one without them."
            )
    settings = {f"s3_{name}": value for name, value in s3_options(access.storage).items()}
    if access.storage.ca_bundle:
        settings["ca_cert_file"] = str(access.storage.ca_bundle)
    # Whoever may write SQL in Metabase could otherwise read and write its container's files.
    settings["disabled_filesystems"] = "LocalFileSystem"
    # These run on every pooled connection, several at once, where CREATE SECRET would conflict with itself.
    statements = ["LOAD httpfs", *(f"SET {name} = {literal(value)}" for name, value in settings.items())]
    start_up = {
        "read_only": True,
        "old_implicit_casting": True,
        "memory_limit": "1GB",
        "additional-options": "&".join(
            [
                # The driver would name the temporary directory after database_file, password and all.
                "temp_directory=/nonexistent",
                "autoinstall_known_extensions=false",
                # Locked from the start, or one `SET lock_configuration = true` would fail init_sql, and so
                # every card, until a restart. The driver sets TimeZone.
                "lock_configuration=true",
                f"allowed_configs=[{','.join([*settings, 'TimeZone'])}]",
            ]
        ),
    }
    return {
        # Opened as the database itself, so that the lake is the default catalog.
        "database_file": f"ducklake:postgres:{_catalog_address(access, start_up)}",
        **start_up,
        "init_sql": "\n".join([SIGNATURE, *(f"{statement};" for statement in statements)]),
    }


def _catalog_address(access: Access, start_up: dict[str, object]) -> str:
    """The address ends in an application name that does two jobs.

    DuckDB names a database after what stands between its path's last slash and the next dot. That makes it
    `lake`, where it would be a part of the address, with the password. And DuckDB keeps a lake open until
    Metabase ends, and refuses to open the same path with other options, so the name holds their hash.
    """
    params = access.catalog.guarded_params
    del params["application_name"]
    version = hashlib.sha256(repr(start_up).encode()).hexdigest()[:8]
    return f"{make_dsn(**params)} application_name=dbtower-metabase/lake.{version}"
