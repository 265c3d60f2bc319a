"""The rows that a question is about, and the publishes that put them in the lake."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from duckdb import DuckDBPyConnection

from elt.errors import LakehouseError, UsageError
from elt.masking import mask_literals
from elt.names import unknown_name
from elt.sql import identifier
from publish.lake import NOTHING_PUBLISHED, Lake, connect
from publish.pipeline_tables import PUBLISHED_DAYS, PUBLISHED_TABLES

SHOWN_ROWS = 10


@dataclass(frozen=True)
class Question:
    table: str
    instance: str | None = None
    query_id: str | None = None
    day: date | None = None
    column: str | None = None
    literals: bool = False


@dataclass(frozen=True)
class Publish:
    run_id: str
    version: int
    at: datetime


@dataclass(frozen=True)
class Published:
    description: str
    # Each column's description.
    columns: Mapping[str, str]
    instance_id: int | None
    matching: int
    # The first few that match, as text.
    rows: list[dict[str, str | None]]
    # Empty if the table has no `dt`.
    matching_days: set[date]
    of_table: Publish
    of_days: Mapping[date, Publish]
    # The archive content that each published day was built from.
    fingerprints: Mapping[date, str]
    snapshots: set[int]


def read_published(lake: Lake, question: Question) -> Published:
    with connect(lake) as con:
        con.begin()
        tables = dict(_ask(con, "table_name, comment", "duckdb_tables() where database_name = 'lake'"))
        if PUBLISHED_TABLES.name not in tables:
            raise LakehouseError(NOTHING_PUBLISHED)
        stamp = "run_id, lake_version, published_at"
        models = {
            name: Publish(*rest) for name, *rest in _ask(con, f"table_name, {stamp}", PUBLISHED_TABLES.name)
        }
        if not models:
            raise LakehouseError(NOTHING_PUBLISHED)
        if question.table in tables.keys() - models.keys():
            raise UsageError(
                f"{question.table} does not come from the archive. Read it with `lakehouse sql`."
            )
        _require(question.table, models, "The lake has no table")
        listed = "duckdb_columns() where database_name = 'lake' and table_name = ? order by column_index"
        columns = dict(_ask(con, "column_name, comment", listed, question.table))
        if question.column is not None:
            _require(question.column, columns, f"{question.table} has no column")
        instance = None if question.instance is None else _instance_id(con, question.instance)
        source, values = _matching(question, columns, instance)
        by_day = _ask(
            con, f"{'dt' if 'dt' in columns else 'null'}, count(*)", f"{source} group by 1", *values
        )
        newest_first = "dt desc, " * ("dt" in columns) + "columns(*)"
        first = f"(from {source} order by {newest_first} limit {SHOWN_ROWS})"
        rows = [dict(zip(columns, row, strict=True)) for row in _ask(con, "columns(*)::text", first, *values)]
        days = _ask(con, f"dt, fingerprint, {stamp}", PUBLISHED_DAYS.name)
        return Published(
            description=tables[question.table],
            columns=columns,
            instance_id=instance,
            matching=sum(count for _, count in by_day),
            rows=rows if question.literals else list(map(_masked, rows)),
            matching_days={day for day, _ in by_day if day},
            of_table=models[question.table],
            of_days={day: Publish(*rest) for day, _, *rest in days},
            fingerprints={day: fingerprint for day, fingerprint, *_ in days},
            snapshots={version for (version,) in _ask(con, "snapshot_id", "snapshots()")},
        )


def _masked(row: dict[str, Any]) -> dict[str, Any]:
    if not row.get("query_text"):
        return row
    return row | {"query_text": row.get("masked_text") or mask_literals(row["query_text"], row.get("engine"))}


def _ask(con: DuckDBPyConnection, what: str, source: str, *values: object) -> list[Any]:
    return con.execute(f"select {what} from {source}", values).fetchall()


def _matching(question: Question, columns: Collection[str], instance: int | None) -> tuple[str, list[object]]:
    wanted: dict[str, object] = {"instance_id": instance, "query_id": question.query_id}
    for name, option in (("instance_id", "--instance"), ("query_id", "--query-id")):
        if wanted[name] is not None and name not in columns:
            raise UsageError(f"{question.table} has no {name} column. Leave out {option}.")
    # In a table without days, the day only chooses which of the archive's objects are shown.
    wanted["dt"] = question.day if "dt" in columns else None
    given = {name: value for name, value in wanted.items() if value is not None}
    condition = " and ".join(f"{name} = ?" for name in given) or "true"
    return f"{identifier(question.table)} where {condition}", list(given.values())


def _instance_id(con: DuckDBPyConnection, given: str) -> int:
    known: dict[int, str] = dict(_ask(con, "instance_id, instance_name", "dim_instance order by 1"))
    # The id comes first, so that every instance can be asked for, whatever the others are called.
    found = [key for key in known if str(key) == given] or [key for key in known if known[key] == given]
    if not found:
        _require(given, known.values(), "The lake has no instance")
    if len(found) > 1:
        raise UsageError(f"Instances {' and '.join(map(str, found))} have been named '{given}'. Give the id.")
    return found[0]


def _require(name: str, choices: Collection[str], absent: str) -> None:
    if name not in choices:
        raise unknown_name(absent, name, choices)
