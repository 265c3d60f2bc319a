"""A dbt-duckdb plugin: the Python functions that the models call."""

import pyarrow as pa
from dbt.adapters.duckdb.plugins import BasePlugin
from duckdb import DuckDBPyConnection
from duckdb.func import PythonUDFType
from duckdb.sqltypes import VARCHAR

from elt.masking import mask_literals


class Plugin(BasePlugin):
    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        # By batches: calling a function row by row costs DuckDB several times what masking does.
        conn.create_function("mask_literals", _masked, [VARCHAR, VARCHAR], VARCHAR, type=PythonUDFType.ARROW)


def _masked(texts: pa.ChunkedArray, engines: pa.ChunkedArray) -> pa.Array:
    return pa.array(list(map(mask_literals, texts.to_pylist(), engines.to_pylist())), pa.string())
