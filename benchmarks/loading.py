"""Puts a fleet's rows into a source, or straight into an archive."""

import io
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from benchmarks.fleet import Fleet, engine_of, rows
from elt import days
from elt.archive import parquet
from elt.archive.index import TableIndex, update_index
from elt.archive.layout import Partition
from elt.archive.objects import Archive, new_file
from elt.specs import DATED, TableSpec
from lakehouse.demo.schema import create_schema, transaction
from lakehouse.local.postgres import Postgres

# The tables of which DBTower holds the whole year, and those that it purges sooner.
LASTING = [spec for spec in DATED if (spec.retention_days or 365) >= 365]
FLEETING = [spec for spec in DATED if spec not in LASTING]


def new_source(server: Postgres, fleet: Fleet) -> str:
    url = server.create_database()
    create_schema(url)
    with transaction(url) as cursor:
        cursor.executemany(
            "insert into database_instance values (%s, %s, %s, 'host', 1, 'app', 'user', '', '2020-01-01')",
            [(instance, f"db-{instance}", engine_of(instance)) for instance in fleet.ids],
        )
    return url


def fill_source(url: str, fleet: Fleet, span: Iterable[date], specs: Sequence[TableSpec] = DATED) -> None:
    """In the order of time, as DBTower writes them, so that an instance's rows lie all over the table."""
    with transaction(url) as cursor:
        # Without the foreign keys' triggers.
        cursor.execute("set session_replication_role = replica")
        for day in span:
            for spec in specs:
                made = [table for instance in fleet.ids if (table := rows(fleet, spec, instance, day))]
                if not made:
                    continue
                table = pa.concat_tables(made).sort_by("id")
                for batch in table.to_batches(200_000):
                    text = io.BytesIO()
                    pyarrow.csv.write_csv(batch, text)
                    text.seek(0)
                    cursor.copy_expert(f"copy {spec.name} from stdin (format csv, header)", text)
        cursor.execute("commit")
        cursor.execute("vacuum analyze")


def fill_archive(archive: Archive, fleet: Fleet, span: Sequence[date]) -> None:
    """What offloads of these days would have left, without the hours that PostgreSQL would take."""
    for spec in FLEETING:
        for day in span:
            with archive.open_day(spec, day) as archived, ThreadPoolExecutor(2) as pool:
                paths = pool.map(partial(_write, fleet, spec, day, archived.scratch), fleet.ids)
                for instance, path in zip(fleet.ids, paths, strict=True):
                    if path:
                        archived.put(Partition(spec, day, instance), path, None)
        update_index(archive.store, spec, partial(_settle, fleet, span))


def _write(fleet: Fleet, spec: TableSpec, day: date, folder: Path, instance: int) -> Path | None:
    if not (table := rows(fleet, spec, instance, day)):
        return None
    path = new_file(folder)
    parquet.write(spec, [parquet.with_first_revision(table)], path)
    return path


def _settle(fleet: Fleet, span: Sequence[date], index: TableIndex) -> None:
    index.note_first_rows(dict.fromkeys(fleet.ids, days.start_of(span[0])))
    index.days |= {day: replace(index.day(day), read=True, settled=True) for day in span}
