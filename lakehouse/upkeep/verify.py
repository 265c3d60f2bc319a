"""Compares the source, the objects, their manifests, the index and the lake. It changes nothing."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date

from duckdb import DuckDBPyConnection, InvalidInputException, IOException

from elt import days
from elt.archive import odd_rows
from elt.archive.contents import day_content_hash, known_days
from elt.archive.index import DaySummary, TableIndex, read_index
from elt.archive.manifest import read_manifest
from elt.archive.objects import Archive
from elt.errors import LakehouseError, RefusedError, first_line
from elt.findings.acks import read_acks
from elt.findings.history import read_episodes
from elt.marks import read_marks
from elt.offload.identity import check_source
from elt.postgres import Session
from elt.specs import DATED, UNDATED
from elt.sql import identifier
from elt.storage.records import DamagedRecordError
from gate import axes
from gate.evidence import EvidenceReader, TableEvidence
from gate.holds import Holds
from gate.ledger import read_ledger
from gate.results import Level
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of
from lakehouse.terminal import progress
from publish import ownership, tables
from publish.lake import NOTHING_PUBLISHED, connect
from publish.loss_guard import AUDIT
from publish.pipeline_tables import PUBLISHED_DAYS, PUBLISHED_TABLES
from publish.tables import on_days, rows_by_day


@dataclass(frozen=True)
class Line:
    day: date
    table: str
    source_rows: int | None
    archived_rows: int | None
    lake_rows: int
    problem: str = ""


@dataclass
class _LakeView:
    content_hashes: dict[date, str] = field(default_factory=dict)
    # The archived rows that each day and table was built from.
    audited: dict[tuple[date, str], int] = field(default_factory=dict)
    published_rows: dict[date, int] = field(default_factory=dict)
    fact_rows: Counter[date] = field(default_factory=Counter)


def verify(settings: Settings, session: Session | None, first: date | None, last: date) -> list[Line]:
    """A line for each day and table. It reads every object in the range."""
    archive = archive_of(settings).read_only()
    if session:
        check_source(archive, session)
    reader = EvidenceReader(archive, archive.indexes(all_objects=True), session)
    comparison = _Comparison(settings, _read_lake(settings, first or date.min, last))
    if first is None:
        known = {*known_days(reader.indexes), *comparison.lake.content_hashes, *reader.source_days(last)}
        chosen: Collection[date] = sorted(day for day in known if day <= last)
    else:
        chosen = days.between(first, last)
    lines: list[Line] = []
    with archive.locks.connected(), progress("verify") as report:
        for done, day in enumerate(chosen, start=1):
            lines += comparison.lines(day, reader.gather(day))
            report(done, len(chosen))
    if reader.unreadable:
        raise next(iter(reader.unreadable.values()))
    _check_registries(archive)
    _check_odd_rows(archive)
    _check_records(archive)
    return lines


def _check_registries(archive: Archive) -> None:
    for spec in UNDATED:
        with archive.open_day(spec, None, deep=True) as archived:
            for partition, problem in archived.damaged.items():
                raise RefusedError(f"{partition.key} {problem}. Run `lakehouse run`, or `lakehouse restore`.")


def _check_records(archive: Archive) -> None:
    """Those that no day's comparison reads, and that the next build needs."""
    try:
        read_episodes(archive.store)
        read_acks(archive.store)
        read_marks(archive.store)
    except DamagedRecordError as error:
        raise RefusedError(str(error)) from error


def _check_mart(con: DuckDBPyConnection, name: str) -> None:
    try:
        con.execute(f"select sum(hash(__row)) from {identifier(name)} __row")
    except (IOException, InvalidInputException) as error:
        raise RefusedError(
            f"The lake's {name} cannot be read: {first_line(error)}. Run `lakehouse rebuild`."
        ) from error


def _check_odd_rows(archive: Archive) -> None:
    for file in odd_rows.list_files(archive.store):
        with archive.scratch() as scratch:
            if not odd_rows.fetch_intact(archive.store, file, scratch):
                raise RefusedError(f"{file.key} is damaged. Run `lakehouse run`, or `lakehouse restore`.")


class _Comparison:
    """Sets what the objects hold beside the control records and the lake, as they are stored."""

    def __init__(self, settings: Settings, lake: _LakeView) -> None:
        self.store, self.lake = settings.store, lake
        self.ledger, self.holds = read_ledger(self.store), Holds(self.store)
        self.indexes = {spec.name: read_index(self.store, spec) or TableIndex() for spec in DATED}

    def lines(self, day: date, evidence: list[TableEvidence]) -> Iterator[Line]:
        lines = []
        for table in evidence:
            in_lake = self.lake.audited.get((day, table.spec.name), 0)
            problem = _in_objects(table) or self._in_lake(day, table, in_lake) or self._in_records(day, table)
            if problem or table.archived_rows:
                lines.append(
                    Line(day, table.spec.name, table.source_rows, table.archived_rows, in_lake, problem)
                )
        yield from lines
        if day in self.lake.content_hashes and not any(line.problem for line in lines):
            contents = {table.spec.name: table.content_hash for table in evidence if table.content_hash}
            found, published = self.lake.fact_rows[day], self.lake.published_rows[day]
            if found != published:
                yield Line(day, "all facts", None, None, found, f"{published} rows were published")
            elif self.lake.content_hashes[day] != day_content_hash(contents):
                yield Line(day, "all facts", None, None, found, "built from other content than is archived")

    def _in_lake(self, day: date, table: TableEvidence, in_lake: int) -> str:
        if in_lake > table.archived_rows:
            return "the archive has lost rows that the lake was built from"
        if day in self.holds.whole_days:
            return "held by an operator, but still in the lake" if in_lake else ""
        held = self.holds.instances_on(day)
        expected = table.archived_rows - sum(each.rows for id_, each in table.samples.items() if id_ in held)
        # An event table's rows are not counted by instance.
        if in_lake == expected or (held and not table.spec.sampling and day in self.lake.content_hashes):
            return ""
        if in_lake > expected:
            return "held by an operator, but still in the lake"
        return (
            "held by the gate"
            if day in self.ledger and not self.ledger[day].admitted
            else "the lake is behind"
        )

    def _in_records(self, day: date, table: TableEvidence) -> str:
        indexed = self.indexes[table.spec.name].day(day).content_hash
        if not table.content_hash:
            return "the index lists rows that are not archived" if indexed else ""
        if DaySummary().of(read_manifest(self.store, table.spec, day)).content_hash != table.content_hash:
            return "its manifest is lost or out of date"
        if indexed != table.content_hash:
            return "the index is lost or out of date"
        return "" if day in self.ledger else "the gate's ledger does not have this day"


def _in_objects(table: TableEvidence) -> str:
    level, text = axes.reconciliation(table)
    if level is Level.FAIL or table.apart_rows:
        return text
    return f"{table.stranded_rows} rows are saved only as text" if table.stranded_rows else ""


def _read_lake(settings: Settings, first: date, last: date) -> _LakeView:
    view = _LakeView()
    try:
        with connect(settings.lake) as con:
            ownership.check_last_writer(con, settings.lake, settings.store)
            con.begin()
            present = tables.table_names(con)
            if PUBLISHED_DAYS.name not in present:
                return view
            for row in tables.read_rows(con, PUBLISHED_DAYS):
                if first <= row["dt"] <= last:
                    view.content_hashes[row["dt"]] = row["fingerprint"]
                    view.published_rows[row["dt"]] = row["fact_rows"]
            condition = on_days(view.content_hashes)
            for row in tables.read_rows(con, PUBLISHED_TABLES):
                if row["content_hash"] is None and row["table_name"] in present:
                    view.fact_rows += rows_by_day(con, identifier(row["table_name"]), condition)
                elif row["table_name"] in present:
                    _check_mart(con, row["table_name"])
            if AUDIT in present:
                rows = con.execute(f"select dt, table_name, archived_rows from {AUDIT} where {condition}")
                view.audited = {(day, table): count for day, table, count in rows.fetchall()}
    except LakehouseError as error:
        if str(error) != NOTHING_PUBLISHED:
            raise
    return view
