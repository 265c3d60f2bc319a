"""The demo's lake in memory, where a card takes milliseconds and a test may change rows."""

import duckdb

from publish.lake import connect
from tests.support.demo_lake import DemoLake


def copy_of(demo_lake: DemoLake) -> duckdb.DuckDBPyConnection:
    copy = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    copy.execute("set TimeZone = 'UTC'")
    with connect(demo_lake.settings.lake) as lake:
        for (table,) in lake.execute("show tables").fetchall():
            copy.from_arrow(lake.table(table).to_arrow_table()).create(table)
    return copy
