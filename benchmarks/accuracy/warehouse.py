"""Puts made-up rows into a real archive and runs the real transform on it, with no source and no gate."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from elt.archive import parquet
from elt.archive.contents import contents_of, day_content_hash
from elt.archive.layout import Partition, partition_of
from elt.archive.manifest import read_manifest
from elt.archive.objects import Archive, new_file
from elt.specs import BY_NAME, DATED, Kind, TableSpec
from elt.storage.directory import DirectoryStore
from elt.transform.admitted import Admitted, AdmittedDays
from elt.transform.build import Transform
from elt.transform.dbt_runner import Dbt
from elt.transform.inputs import Coverage, Target


@dataclass(frozen=True)
class Warehouse:
    archive: Archive
    dbt: Dbt
    # Each instance's engine, by its id.
    engines: Mapping[int, str]

    @classmethod
    def under(cls, folder: Path, engines: Mapping[int, str]) -> "Warehouse":
        return cls(Archive(DirectoryStore(folder / "storage"), folder), Dbt(folder / "work"), engines)

    def add(self, table_name: str, rows: pa.Table) -> None:
        """All of a table's rows at once. Columns that are left out are NULL, but for `id` and `revision`."""
        spec = BY_NAME[table_name]
        rows = complete(spec, rows.combine_chunks())
        if not spec.dated:
            self._put(spec, None, rows)
            return
        days = rows[spec.time_column].cast(pa.date32())
        for day in days.unique().to_pylist():
            self._put(spec, day, rows.filter(pc.equal(days, day)))

    def build(self, admitted: Iterable[date], targets: Sequence[Target] = ()) -> None:
        """Bring the warehouse level with these days, as if the gate had admitted them and no others."""
        days = self.admitted(admitted)
        Transform(self.archive, self.dbt, days.by_day, days.coverage, targets).run()

    def admitted(self, chosen: Iterable[date]) -> AdmittedDays:
        indexes = self.archive.indexes()
        hashes = {day: day_content_hash(contents_of(indexes, day)) for day in chosen}
        by_day = {day: Admitted(content, content, rows=0) for day, content in hashes.items()}
        return AdmittedDays(self.archive, by_day, self._coverage)

    def connect(self) -> duckdb.DuckDBPyConnection:
        return duckdb.connect(self.dbt.warehouse, config=self.dbt.duckdb_config)

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        with self.connect() as con:
            return con.sql(sql).fetchall()

    def records(self, sql: str) -> list[dict[str, Any]]:
        with self.connect() as con:
            return list(con.execute(sql).to_arrow_table().to_pylist())

    def _put(self, spec: TableSpec, day: date | None, rows: pa.Table) -> None:
        instances = rows["instance_id"].unique().to_pylist() if spec.kind is Kind.APPEND_ONLY else [None]
        with self.archive.open_day(spec, day) as archived:
            for instance in instances:
                path = new_file(archived.scratch)
                own = rows if instance is None else rows.filter(pc.field("instance_id") == instance)
                parquet.write(spec, [own], path)
                archived.put(Partition(spec, day, instance), path, None)

    def _coverage(self, day: date) -> list[Coverage]:
        coverage = []
        for spec in (spec for spec in DATED if spec.sampling):
            manifest = read_manifest(self.archive.store, spec, day)
            rows = {
                each.instance_id: manifest[key].rows for key in manifest if (each := partition_of(spec, key))
            }
            coverage += [
                Coverage(
                    day, spec.name, instance, engine, rows.get(instance, 0), 1, 86400, 86400, "complete", None
                )
                for instance, engine in self.engines.items()
            ]
        return coverage


def complete(spec: TableSpec, rows: pa.Table) -> pa.Table:
    """The rows with every column of the archive's schema."""
    usual = {"id": range(len(rows)), "revision": [0] * len(rows), "is_deleted": [False] * len(rows)}
    schema = parquet.schema(spec)
    columns = [
        rows[name] if name in rows.column_names else usual.get(name, pa.nulls(len(rows)))
        for name in schema.names
    ]
    return pa.table(columns, names=schema.names).cast(schema)
