"""A dbt-duckdb plugin: the Python functions that the models call."""

from dbt.adapters.duckdb.plugins import BasePlugin
from duckdb import DuckDBPyConnection
from duckdb.sqltypes import VARCHAR

from elt.masking import mask_literals


class Plugin(BasePlugin):
    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        conn.create_function("mask_literals", mask_literals, [VARCHAR, VARCHAR], VARCHAR)
