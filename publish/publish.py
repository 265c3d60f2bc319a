"""Copies what changed from the warehouse to the lake, in one transaction."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from elt import clock
from elt.archive.manifest import short_hash
from elt.errors import LakehouseError
from elt.sql import identifier, literal
from elt.storage.factory import open_store
from elt.transform.kept_days import note_published
from elt.transform.models import TableDefinition
from elt.transform.warehouse import State
from publish import ownership, tables
from publish.lock import Writer
from publish.loss_guard import check_nothing_is_lost
from publish.pipeline_tables import PUBLISHED_DAYS, PUBLISHED_TABLES
from publish.tables import on_days, rows_by_day

# How many parts of a table's definition to compare.
_SHAPE, _LOGIC, _DESCRIPTIONS = 1, 2, 3


@dataclass(frozen=True)
class Published:
    # The lake's snapshot after the publish: a new one only if something changed.
    version: int
    days: frozenset[date]
    tables: frozenset[str]
    # Those of the days that left the lake.
    removed_days: frozenset[date] = frozenset()
    rows_written: int = 0


def publish(
    writer: Writer,
    warehouse: Path,
    state: State,
    run_id: str,
    everything: bool = False,
    held: Mapping[date, bool] | None = None,
    check: Callable[[DuckDBPyConnection], None] = lambda con: None,
) -> Published:
    """`everything` replaces each table, whatever the lake holds.

    `held` has the days with a hold, and whether it is on the whole day. Only they may lose rows.
    `check` may read the lake first, and stops the publish by raising.
    """
    if not state.marts_build_key:
        raise LakehouseError("The warehouse is half built. Run `lakehouse transform`.")

    def work(con: DuckDBPyConnection) -> Published:
        con.execute(f"attach {literal(warehouse)} as warehouse (read_only)")
        store = open_store(writer.lake.storage, writer.lake.timeout)
        check(con)
        check_nothing_is_lost(con, store, state, held or {}, everything)
        ownership.claim(con, writer.lake, store, take_over=everything)
        con.begin()
        published = _Publish(con, state, run_id, everything).run()
        note_published(store, state.days)
        writer.check()
        con.commit()
        ownership.note_owner(con, store)
        return published

    return writer.write(work)


class _Publish:
    def __init__(self, con: DuckDBPyConnection, state: State, run_id: str, everything: bool) -> None:
        self.con, self.state, self.everything = con, state, everything
        self.version: int = con.execute("from lake.current_snapshot()").fetchall()[0][0]
        self.present = tables.table_names(con)
        if everything:
            for table in (PUBLISHED_DAYS, PUBLISHED_TABLES):
                self._drop(table)
        tables.create_pipeline_tables(con, self.present)
        self.days = {row["dt"]: row for row in tables.read_rows(con, PUBLISHED_DAYS)}
        self.tables = {row["table_name"]: row for row in tables.read_rows(con, PUBLISHED_TABLES)}
        # Under the lock, the next snapshot is ours.
        self.stamp = {"run_id": run_id, "lake_version": self.version + 1, "published_at": clock.now()}
        self.rows_written = 0

    def run(self) -> Published:
        built, wanted = self.state.days, {table.name: table for table in self.state.tables}
        changed_days = {
            day
            for day in {*built, *self.days}
            if day not in built or day not in self.days or self.days[day]["build_key"] != built[day].build_key
        }
        anew = any(table.by_day and not self._has_same(table, _LOGIC) for table in wanted.values())
        changed = self.tables.keys() - wanted.keys()
        for name in changed:
            self.con.execute(f"drop table if exists {identifier(name)}")
            del self.tables[name]
        changed |= {name for name, table in wanted.items() if self._copy(table, changed_days)}
        changed_days |= built.keys() if anew else set()
        if not changed:
            return Published(self.version, frozenset(), frozenset())
        self._note_days(changed_days)
        tables.replace_rows(self.con, PUBLISHED_TABLES, self.tables.values())
        return Published(
            self.version + 1,
            frozenset(changed_days),
            frozenset(changed),
            frozenset(changed_days - built.keys()),
            self.rows_written,
        )

    def _drop(self, table: TableDefinition) -> None:
        self.con.execute(f"drop table if exists {table.name}")
        self.present.discard(table.name)

    def _definition(self, table: TableDefinition) -> list[str]:
        """Hashes of the table's shape, of the logic of its days, and of its descriptions."""
        types = ((name, type_) for name, (type_, _) in table.columns.items())
        logic = self.state.models.get(table.name, self.state.logic_hash) if table.by_day else ""
        return [
            short_hash([table.by_day, *types]),
            logic,
            short_hash([table.description, *table.columns.items()]),
        ]

    def _has_same(self, table: TableDefinition, parts: int) -> bool:
        """Whether the lake's table has the same definition, as far as this many of its parts."""
        known = self.tables.get(table.name) if table.name in self.present else None
        return (
            known is not None
            and known["definition_hash"].split("-")[:parts] == self._definition(table)[:parts]
        )

    def _copy(self, table: TableDefinition, changed_days: set[date]) -> bool:
        name = identifier(table.name)
        source = f"warehouse.main.{name}"
        content = None
        if not table.by_day:
            content = short_hash(
                self.con.execute(f"select count(*), sum(hash(__row)) from {source} __row").fetchall()
            )
        is_new, is_described = not self._has_same(table, _SHAPE), self._has_same(table, _DESCRIPTIONS)
        is_replaced = not self._has_same(table, _LOGIC) or content != self.tables[table.name]["content_hash"]
        has_new_rows = is_replaced or (table.by_day and bool(changed_days))
        if is_described and not has_new_rows:
            return False
        if is_new:
            self.con.execute(f"drop table if exists {name}")
            tables.create(self.con, table)
        elif not is_described:
            tables.describe(self.con, table)
        if has_new_rows:
            condition = "true" if is_replaced else on_days(changed_days)
            if not is_new:
                self.con.execute(f"delete from {name} where {condition}")
            self.con.execute(f"insert into {name} by name from {source} where {condition}")
            self._check(table, source, condition)
        hashes = {"definition_hash": "-".join(self._definition(table)), "content_hash": content}
        self.tables[table.name] = {"table_name": table.name, **hashes, **self.stamp}
        return True

    def _check(self, table: TableDefinition, source: str, condition: str) -> None:
        def count(name: str) -> Counter[date]:
            if table.by_day:
                return rows_by_day(self.con, name, condition)
            return Counter({date.min: self.con.execute(f"select count(*) from {name}").fetchall()[0][0]})

        expected, found = count(source), count(identifier(table.name))
        if found != expected:
            raise LakehouseError(
                f"{table.name} would have {found.total()} rows in the lake for {expected.total()} in the "
                "warehouse, so nothing was published. Run `lakehouse rebuild`."
            )
        self.rows_written += found.total()

    def _note_days(self, changed: set[date]) -> None:
        fact_rows: Counter[date] = Counter()
        for table in self.state.tables:
            if table.by_day:
                fact_rows += rows_by_day(
                    self.con, f"warehouse.main.{identifier(table.name)}", on_days(changed)
                )
        for day in changed:
            self.days.pop(day, None)
            if built := self.state.days.get(day):
                hashes = {
                    "fingerprint": built.content_hash,
                    "build_key": built.build_key,
                    "archived_rows": built.archived_rows,
                }
                self.days[day] = {"dt": day, **hashes, "fact_rows": fact_rows[day], **self.stamp}
        if changed:
            tables.replace_rows(self.con, PUBLISHED_DAYS, self.days.values())
