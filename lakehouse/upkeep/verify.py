"""Compares the source, the archive and the lake, per day and table. It reads every object in the range."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date

from elt import days
from elt.archive.contents import day_content_hash, known_days
from elt.errors import LakehouseError
from elt.postgres import Session
from elt.sql import identifier
from gate import axes
from gate.evidence import EvidenceReader, TableEvidence
from gate.ledger import GateResult, read_ledger
from gate.results import Level
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of
from lakehouse.terminal import progress
from publish import tables
from publish.lake import NOTHING_PUBLISHED, connect
from publish.pipeline_tables import PUBLISHED_DAYS, PUBLISHED_TABLES
from publish.publish import on_days, rows_by_day

_AUDIT = "fct_row_audit_daily"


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
    fingerprints: dict[date, str] = field(default_factory=dict)
    # The archived rows that each day and table was built from.
    audited: dict[tuple[date, str], int] = field(default_factory=dict)
    published_rows: dict[date, int] = field(default_factory=dict)
    fact_rows: Counter[date] = field(default_factory=Counter)


def verify(settings: Settings, session: Session | None, first: date | None, last: date) -> list[Line]:
    archive = archive_of(settings)
    reader, ledger = EvidenceReader(archive, archive.indexes(), session), read_ledger(settings.store)
    lake = _read_lake(settings, first or date.min, last)
    if first is None:
        known = {*known_days(reader.indexes), *lake.fingerprints, *reader.source_days(last)}
        chosen: Collection[date] = sorted(day for day in known if day <= last)
    else:
        chosen = days.between(first, last)
    lines: list[Line] = []
    with progress("verify") as report:
        for done, day in enumerate(chosen, start=1):
            lines += _compare(day, reader.gather(day), ledger, lake)
            report(done, len(chosen))
    return lines


def _compare(
    day: date, evidence: list[TableEvidence], ledger: Mapping[date, GateResult], lake: _LakeView
) -> Iterator[Line]:
    fingerprint = day_content_hash(
        {table.spec.name: table.content_hash for table in evidence if table.content_hash}
    )
    lines = []
    for table in evidence:
        in_lake = lake.audited.get((day, table.spec.name), 0)
        level, text = axes.reconciliation(table)
        problem = text if level is Level.FAIL else ""
        if not problem and table.stranded_rows:
            problem = f"{table.stranded_rows} rows are saved only as text"
        if not problem and in_lake != table.archived_rows:
            problem = (
                "held by the gate" if day in ledger and not ledger[day].admitted else "the lake is behind"
            )
        if problem or table.archived_rows:
            lines.append(Line(day, table.spec.name, table.source_rows, table.archived_rows, in_lake, problem))
    yield from lines
    if day in lake.fingerprints and not any(line.problem for line in lines):
        found, published = lake.fact_rows[day], lake.published_rows[day]
        if found != published:
            yield Line(day, "all facts", None, None, found, f"{published} rows were published")
        elif lake.fingerprints[day] != fingerprint:
            yield Line(day, "all facts", None, None, found, "built from other content than is archived")


def _read_lake(settings: Settings, first: date, last: date) -> _LakeView:
    view = _LakeView()
    try:
        with connect(settings.lake) as con:
            con.begin()
            present = tables.table_names(con)
            if PUBLISHED_DAYS.name not in present:
                return view
            for row in tables.read_rows(con, PUBLISHED_DAYS):
                if first <= row["dt"] <= last:
                    view.fingerprints[row["dt"]] = row["fingerprint"]
                    view.published_rows[row["dt"]] = row["fact_rows"]
            condition = on_days(view.fingerprints)
            for row in tables.read_rows(con, PUBLISHED_TABLES):
                if row["content_hash"] is None and row["table_name"] in present:
                    view.fact_rows += rows_by_day(con, identifier(row["table_name"]), condition)
            if _AUDIT in present:
                rows = con.execute(f"select dt, table_name, archived_rows from {_AUDIT} where {condition}")
                view.audited = {(day, table): count for day, table, count in rows.fetchall()}
    except LakehouseError as error:
        if str(error) != NOTHING_PUBLISHED:
            raise
    return view
