"""The warehouse's `archive` schema: everything that dbt reads as a source."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from elt.archive.origin import LakeIds
from elt.findings import rows as episode_rows
from elt.marks import Mark
from elt.specs import QUERIES, SPECS, TableSpec
from elt.sql import identifier, literal, read_parquet
from elt.transform import instance_edits, slices


@dataclass(frozen=True)
class MaintenanceWindow:
    """A planned window that comes every week, by the clock of `zone`."""

    # The day on which it starts: Monday is 1 and Sunday is 7.
    weekday: int
    # Minutes since that day's midnight. A window that ends on the next day has over 1440.
    start_minute: int
    end_minute: int
    zone: str


@dataclass(frozen=True)
class Target:
    """One key of the targets file, for the instances with this name or label, or (with neither) for all."""

    # In a name, `*` stands for any text and `?` for one character.
    instance_name: str | None
    key: str
    # A switch is 1 or 0. A list has its length here, and its entries in `items`.
    value: float
    team: str | None = None
    environment: str | None = None
    cluster: str | None = None
    items: tuple[str | MaintenanceWindow, ...] = ()


@dataclass(frozen=True)
class Coverage:
    """How much of one day the archive holds for one table and instance, and why not more."""

    dt: date
    table_name: str
    instance_id: int
    engine: str | None
    archived_rows: int
    samples: int
    expected_seconds: int
    observed_seconds: int
    status: str
    reason: str | None


CONTROL_TABLES = {
    "build_days": "dt date",
    "published_days": "dt date",
    "finding_episodes": episode_rows.COLUMN_TYPES,
    "coverage": (
        "dt date, table_name varchar, instance_id bigint, engine varchar, archived_rows bigint, "
        "samples bigint, expected_seconds bigint, observed_seconds bigint, status varchar, reason varchar"
    ),
    "marks": (
        "mark_id varchar, marked_at timestamp, mark_text varchar, applies_to varchar, filters varchar, "
        "recorded_at timestamp, recorded_by varchar"
    ),
    "targets": (
        "instance_name varchar, key varchar, value double, team varchar, environment varchar, "
        "cluster varchar, items varchar, position integer"
    ),
}


def create_empty(con: duckdb.DuckDBPyConnection) -> None:
    """Replace the schema with typed, empty tables."""
    statements = [f"drop schema if exists {name} cascade" for name in ("archive", "slices")]
    statements.append("create schema archive")
    for spec in SPECS:
        columns = ", ".join(f"{identifier(column.name)} {column.type}" for column in spec.columns)
        extra = "dt date" if spec.dated else "seen_at timestamp, is_deleted boolean"
        statements.append(f"create table archive.{spec.name} ({columns}, revision integer, {extra})")
    statements += [f"create table archive.{name} ({columns})" for name, columns in CONTROL_TABLES.items()]
    con.execute(";".join(statements))


def load(
    con: duckdb.DuckDBPyConnection,
    files: Mapping[str, Sequence[Path]],
    build_days: Iterable[date],
    published_days: Iterable[date],
    coverage: Iterable[Coverage],
    targets: Iterable[Target],
    held: Mapping[date, Collection[int]] | None = None,
    lake_ids: LakeIds | None = None,
    instances: instance_edits.InstanceRange = instance_edits.ALL_INSTANCES,
) -> None:
    """Point the schema at one build's verified files, less the `held` instances, and under the lake's ids."""
    held, lake_ids = held or {}, lake_ids or LakeIds({}, ())
    edit = partial(instance_edits.edited_rows, held=held, lake_ids=lake_ids, instances=instances)
    con.begin()
    create_empty(con)
    for spec in SPECS:
        if files.get(spec.name):
            _attach(con, spec, files[spec.name], edit)
    _insert(con, "build_days", [(day,) for day in build_days])
    _insert(con, "published_days", [(day,) for day in published_days])
    _insert(con, "coverage", [tuple(vars(_edited(row, held, lake_ids)).values()) for row in coverage])
    insert_targets(con, targets)
    con.commit()


def insert_targets(con: duckdb.DuckDBPyConnection, targets: Iterable[Target]) -> None:
    rows = [
        {**asdict(target), "items": json.dumps(target.items, default=asdict), "position": position}
        for position, target in enumerate(targets)
    ]
    _insert(con, "targets", [tuple(row.values()) for row in rows])


def insert_episodes(con: duckdb.DuckDBPyConnection, episodes: Iterable[episode_rows.Row]) -> None:
    _insert(con, "finding_episodes", [tuple(row[name] for name in episode_rows.COLUMNS) for row in episodes])


def insert_marks(con: duckdb.DuckDBPyConnection, marks: Iterable[Mark]) -> None:
    rows = []
    for mark in marks:
        filters = [{"name": name, "value": value} for name, values in mark.scope.items() for value in values]
        told = (mark.id, mark.marked_at, mark.text, mark.applies_to, json.dumps(filters))
        rows.append((*told, mark.at, mark.operator))
    _insert(con, "marks", rows)


def _edited(row: Coverage, held: Mapping[date, Collection[int]], lake_ids: LakeIds) -> Coverage:
    if row.instance_id in held.get(row.dt, ()):
        nothing = {"archived_rows": 0, "samples": 0, "expected_seconds": 0, "observed_seconds": 0}
        row = Coverage(
            row.dt,
            row.table_name,
            row.instance_id,
            row.engine,
            **nothing,
            status="not_expected",
            reason="held",
        )
    if lake_ids.reuses:
        row = replace(row, instance_id=lake_ids.on(row.dt).get(row.instance_id, row.instance_id))
    return row


def _attach(
    con: duckdb.DuckDBPyConnection,
    spec: TableSpec,
    files: Sequence[Path],
    edit: Callable[[TableSpec, str], str],
) -> None:
    def rows(some: Sequence[Path]) -> str:
        day = f", cast({spec.time_column} as date) as dt" if spec.dated else ""
        return edit(spec, f"select *{day} from {read_parquet(some)}")

    parts = slices.cut(spec, files, _memory_limit(con)) if spec.counters else []
    if len(parts) > 1:
        con.execute(f"create schema if not exists slices; create view slices.{spec.name} as {rows(files)}")
        for number, part in enumerate(parts):
            view, days = (
                f"slices.{spec.name}_{number}",
                f"dt between '{part.first_day}' and '{part.last_day}'",
            )
            con.execute(
                f"create view {view} as {rows(part.files)}; comment on view {view} is {literal(days)}"
            )
    if len(parts) > 1 or spec is QUERIES:
        con.execute(f"drop table archive.{spec.name}; create view archive.{spec.name} as {rows(files)}")
    else:
        # Many small files: open each once, however many models read the table.
        con.execute(f"insert into archive.{spec.name} by name {rows(files)}")


def _memory_limit(con: duckdb.DuckDBPyConnection) -> int:
    return int(con.execute("select parse_formatted_bytes(current_setting('memory_limit'))").fetchall()[0][0])


def _insert(con: duckdb.DuckDBPyConnection, table: str, rows: Sequence[tuple[object, ...]]) -> None:
    if rows:
        columns = {str(number): list(values) for number, values in enumerate(zip(*rows, strict=True))}
        con.from_arrow(pa.table(columns)).insert_into(f"archive.{table}")
