"""The connection that Metabase's DuckDB driver is given."""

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
    # This runs on every pooled connection, unlocked: CREATE SECRET would fail cards that load together.
    statements = [
        "LOAD httpfs",
        *(f"SET s3_{name} = {literal(value)}" for name, value in s3_options(access.storage).items()),
        # Whoever may write SQL in Metabase could otherwise read and write its container's files.
        "SET disabled_filesystems = 'LocalFileSystem'",
    ]
    return {
        # Opened as the database itself, so that the lake is the default catalog.
        "database_file": "ducklake:postgres:" + make_dsn(**access.catalog.guarded_params),
        "read_only": True,
        "old_implicit_casting": True,
        "memory_limit": "1GB",
        # The driver would name the temporary directory after database_file, password and all.
        "additional-options": "temp_directory=/nonexistent&autoinstall_known_extensions=false",
        "init_sql": "\n".join([SIGNATURE, *(f"{statement};" for statement in statements)]),
    }
