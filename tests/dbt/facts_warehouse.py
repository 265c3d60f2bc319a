"""Builds the facts and the long questions from rows held in memory, handing dbt what the chain would."""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from elt.specs import BY_NAME, DATED, TableSpec, Type
from elt.transform import inputs
from elt.transform.dbt_runner import Dbt, run_dbt

TRENDS = ("+path:models/marts/trends",)
FACTS_AND_TRENDS = ("+path:models/marts/facts", "+path:models/intermediate/facts", *TRENDS)

_ARROW = {
    Type.BIGINT: pa.int64(),
    Type.INT: pa.int32(),
    Type.FLOAT: pa.float64(),
    Type.BOOL: pa.bool_(),
    Type.TEXT: pa.string(),
    Type.TIMESTAMP: pa.timestamp("us"),
}


@dataclass
class Rows:
    """Archived rows by table and day. The registries have no day."""

    engines: dict[int, str] = field(default_factory=dict)
    parts: dict[tuple[str, date | None], list[dict[str, Any]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def add(self, table: str, **row: Any) -> None:
        spec = BY_NAME[table]
        part = self.parts[table, row[spec.time_column].date() if spec.dated else None]
        part.append({"id": len(part), "revision": 0, "is_deleted": False, **row})


@dataclass(frozen=True)
class Warehouse:
    dbt: Dbt
    rows: Rows
    select: tuple[str, ...] = FACTS_AND_TRENDS

    def build(self, days: Iterable[date], admitted: Iterable[date]) -> None:
        """A day that is in `days` and not admitted is withdrawn."""
        days, admitted = set(days), set(admitted)
        own = days & admitted
        with_eve = own | ({day - timedelta(1) for day in own} & admitted)
        files = defaultdict(list)
        for table, day in self.rows.parts:
            if day is None or day in (with_eve if BY_NAME[table].counters else own):
                files[table].append(self._file(BY_NAME[table], day))
        coverage = [
            self._coverage(spec.name, day, instance)
            for day in with_eve
            for spec in DATED
            if spec.sampling
            for instance in self.rows.engines
        ]
        with self.connect() as con:
            inputs.load(con, files, days, admitted, coverage, [])
        run_dbt(self.dbt, ["build", "--select", *self.select, "--indirect-selection", "cautious"])

    def connect(self) -> duckdb.DuckDBPyConnection:
        return duckdb.connect(self.dbt.warehouse, config=self.dbt.duckdb_config)

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        with self.connect() as con:
            return con.sql(sql).fetchall()

    def _coverage(self, table: str, day: date, instance: int) -> inputs.Coverage:
        rows = sum(row["instance_id"] == instance for row in self.rows.parts.get((table, day), ()))
        engine = self.rows.engines[instance]
        return inputs.Coverage(day, table, instance, engine, rows, 1, 86400, 86400, "complete", None)

    def _file(self, spec: TableSpec, day: date | None) -> Path:
        path = self.dbt.workdir / f"{spec.name}-{day}.parquet"
        if not path.exists():
            columns = [(column.name, _ARROW[column.type]) for column in spec.columns]
            columns.append(("revision", pa.int32()))
            if not spec.dated:
                columns += [("seen_at", pa.timestamp("us")), ("is_deleted", pa.bool_())]
            rows = self.rows.parts[spec.name, day]
            # Nothing may lean on the order that the archive happens to write.
            shuffled = random.Random(0).sample(rows, len(rows))
            pq.write_table(pa.Table.from_pylist(shuffled, pa.schema(columns)), path)
        return path
