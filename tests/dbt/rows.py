"""Source rows written one at a time, and two ways to build the dbt project on rows."""

import random
import shutil
from collections import defaultdict
from dataclasses import dataclass, field, replace

import duckdb
import pyarrow as pa

from benchmarks.accuracy.warehouse import Warehouse, complete
from elt.archive import parquet
from elt.specs import BY_NAME
from elt.transform import inputs
from elt.transform.dbt_runner import Dbt, run_dbt


@dataclass
class Rows:
    engines: dict[int, str] = field(default_factory=dict)
    by_table: dict[str, list[dict]] = field(default_factory=lambda: defaultdict(list))

    def add(self, table, **row):
        rows = self.by_table[table]
        rows.append({"id": len(rows), "revision": 0, "is_deleted": False, **row})

    def tables(self):
        """Shuffled: nothing may lean on the order that the archive happens to write."""
        return {
            name: pa.Table.from_pylist(
                random.Random(0).sample(rows, len(rows)), parquet.schema(BY_NAME[name])
            )
            for name, rows in self.by_table.items()
        }

    def archived(self, folder):
        """A warehouse that the real transform will build from a real archive of these rows."""
        warehouse = Warehouse.under(folder, self.engines)
        for name, table in self.tables().items():
            warehouse.add(name, table)
        return warehouse


def copy_of(warehouse, folder):
    """A warehouse to spoil, on the same archive."""
    shutil.copytree(warehouse.dbt.workdir, folder, dirs_exist_ok=True)
    return replace(warehouse, dbt=Dbt(folder))


def run_models_on(tables, engines, folder, targets=(), marks=()):
    """One dbt build on tables of source rows, for tests whose archive would have thousands of objects."""
    warehouse = Warehouse.under(folder, engines)
    warehouse.dbt.workdir.mkdir()
    with warehouse.connect() as con:
        inputs.create_empty(con)
        for name, table in tables.items():
            _insert(con, BY_NAME[name], table, engines)
        days = " union ".join(f"select dt from archive.{name}" for name in tables if BY_NAME[name].dated)
        con.execute(f"insert into archive.build_days {days}; insert into archive.published_days {days}")
        inputs.insert_targets(con, targets)
        inputs.insert_marks(con, marks)
    run_dbt(warehouse.dbt, ["build"])
    return warehouse


def _insert(con: duckdb.DuckDBPyConnection, spec, table, engines):
    con.register("given", complete(spec, table))
    day = f", cast({spec.time_column} as date) as dt" if spec.dated else ""
    con.execute(f"insert into archive.{spec.name} by name select *{day} from given")
    if spec.sampling:
        con.execute(
            f"insert into archive.coverage select dt, '{spec.name}', instance_id, map(?, ?)[instance_id],"
            f" count(*), count(distinct {spec.time_column}), 86400, 0, 'complete', null"
            f" from archive.{spec.name} group by all",
            [list(engines), list(engines.values())],
        )
