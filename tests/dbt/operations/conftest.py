"""The one build that all cases share."""

import pytest

from tests.dbt.operations.cases import whole_fleet
from tests.dbt.rows import run_models_on


@pytest.fixture(scope="session")
def operations(tmp_path_factory):
    fleet = whole_fleet()
    folder = tmp_path_factory.mktemp("operations")
    return fleet, run_models_on(fleet.rows.tables(), fleet.rows.engines, folder, fleet.targets, fleet.marks)


@pytest.fixture(scope="module")
def read(operations):
    """Reads one instance's rows of a table."""
    fleet, warehouse = operations
    with warehouse.connect() as con:

        def read(name, table, columns, rest=""):
            sql = f"select {columns} from {table} where instance_id = ? {rest}"
            return con.execute(sql, [fleet.ids[name]]).fetchall()

        yield read
