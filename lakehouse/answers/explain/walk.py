"""The answer to `lakehouse explain`, a section at a time."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from elt import days
from elt.errors import LakehouseError
from elt.specs import BY_NAME, SPECS
from elt.storage.store import Store, url
from gate.holds import Holds
from gate.ledger import GateResult, read_details, read_ledger
from gate.results import Axis, Level
from lakehouse.answers.explain.archived import Archived, read_archived
from lakehouse.answers.explain.project import Project, load_project
from lakehouse.answers.explain.published import Publish, Published, Question, read_published
from lakehouse.config.settings import Settings
from lakehouse.terminal import print_table, say

_SHOWN = 12
_OWN_INPUTS = {
    "coverage": "the gate's coverage",
    "targets": "the targets file",
    "published_days": "the days that the gate admitted",
    "build_days": "the days being built",
}
# Where a table has these, they tell its rows apart.
_LABELS = (
    "instance_id",
    "instance_name",
    "query_id",
    "kind",
    "engine",
    "dt",
    "month",
    "quarter",
    "dow",
    "hour",
)


def explain(settings: Settings, question: Question, everything: bool = False) -> None:
    published = read_published(settings.lake, question)
    ledger, day = read_ledger(settings.store), question.day
    held = Holds(settings.store).describe(day) if day else ""
    if held and not published.matching:
        raise LakehouseError(f"No row of {question.table} matches. On {day}: {held}")
    if day and day not in published.of_days and day not in published.matching_days:
        why = f"The gate holds it: {ledger[day].detail}" if day in ledger and not ledger[day].admitted else ""
        raise LakehouseError(f"{day} is not in the lake. {why or 'See `lakehouse status`.'}")
    if not published.matching:
        raise LakehouseError(f"No row of {question.table} matches. `lakehouse sql` shows what it holds.")
    project = load_project(settings.dbt)
    if question.table not in project.models:
        raise LakehouseError(f"{question.table} is no longer in the dbt project. Run `lakehouse run`.")

    _show_rows(question, published)
    tables = _show_lineage(project, question)
    by_day = project.models[question.table].by_day
    # A forecast has rows for days to come.
    chosen = {day} if day in published.of_days else published.matching_days if by_day else published.of_days
    behind = sorted((each for each in chosen if each), reverse=True)
    specs = [spec for spec in SPECS if spec.name in tables]
    archived = read_archived(settings.store, specs, behind, published.of_days, published.instance_id)
    limit = None if everything else _SHOWN

    say(f"\nArchive, under {url(settings.storage)}")
    if not by_day and not day:
        say("Every published day is listed, whatever window this table reads. --day picks one.")
    _show_objects(archived, limit)
    changed = [each for each, now in archived.fingerprints.items() if now != published.fingerprints.get(each)]
    if changed:
        say(f"The archive has changed since the publish, for {days.describe(changed)}. Run `lakehouse run`.")
    results = {each: ledger[each] for each in archived.fingerprints if each in ledger}
    _show_gate(settings.store, results, tables, limit)
    _show_publishes(published, behind if by_day else (), limit)


def _show_rows(question: Question, published: Published) -> None:
    say(textwrap.fill(f"{question.table}: {published.description}", 110))
    if question.column:
        say(textwrap.fill(f"{question.column}: {published.columns[question.column]}", 110))
    rows = published.rows
    say(
        f"\nMatching rows: {published.matching:,}"
        + f", the first {len(rows)}" * (published.matching > len(rows))
    )
    if len(rows) == 1 and not question.column:
        print_table(["column", "value"], [(name, _cell(value)) for name, value in rows[0].items()])
        return
    labels = [name for name in published.columns if name in _LABELS or name.endswith("_name")]
    rest = (
        [question.column] if question.column else [name for name in published.columns if name not in labels]
    )
    shown = list(dict.fromkeys(labels + rest[:3]))
    print_table(shown, [[_cell(row[name]) for name in shown] for row in rows])


def _show_lineage(project: Project, question: Question) -> set[str]:
    """Returns the tables whose objects are of interest."""
    nodes = project.upstream(question.table)
    say("\nModels")
    models = [project.models[name] for name in nodes if name in project.models]
    print_table(["model", "reads"], [(model.name, ", ".join(model.parents)) for model in models])
    sources = {name.partition(".")[2] for name in nodes if name in project.sources}
    if question.column is None:
        return sources
    from lakehouse.answers.explain.columns import ROWS, Tracer

    found: dict[str, set[str]] = defaultdict(set)
    for node, column in Tracer(project).trace(question.table, question.column):
        if node in project.sources:
            table = node.partition(".")[2]
            # The archive's `dt` is the day of DBTower's own time column.
            name = BY_NAME[table].time_column if column == "dt" and table in BY_NAME else column
            found[table].add("(a count of rows)" if name == ROWS else name)
    say(f"\nSource columns that {question.column} is computed from, apart from joins and filters")
    rows = [(_OWN_INPUTS.get(table, table), ", ".join(sorted(found[table]))) for table in sorted(found)]
    print_table(["source", "columns"], rows or [("none", "it is a constant of the models")])
    return found.keys() & BY_NAME.keys() or sources


def _show_objects(archived: Archived, limit: int | None) -> None:
    totals = []
    for spec in SPECS:
        if own := [(partition, entry) for partition, entry in archived.objects if partition.spec is spec]:
            dates = sorted({partition.day for partition, _ in own if partition.day})
            ids = [end for _, entry in own for end in (entry.min_id, entry.max_id)]
            totals.append(
                (spec.name, _span(dates), len(own), sum(entry.rows for _, entry in own), _span(ids))
            )
    print_table(["source table", "days", "objects", "rows", "source ids"], totals)
    say()
    newest = sorted(archived.objects, key=lambda item: item[0].day or date.max, reverse=True)
    rows = [
        (p.key, entry.rows, _span([entry.min_id, entry.max_id]), entry.sha256[:12]) for p, entry in newest
    ]
    _print_some(["object", "rows", "source ids", "sha256"], rows, limit)


def _show_gate(
    store: Store, results: Mapping[date, GateResult], tables: Collection[str], limit: int | None
) -> None:
    """Days with the same result share a line, so that the odd one stands out."""
    alike: dict[object, list[date]] = defaultdict(list)
    for day, result in sorted(results.items(), reverse=True):
        alike[*result.axes.values(), result.detail, result.accepted_reason].append(day)
    groups = [(days.describe(group), group[0], results[group[0]]) for group in alike.values()]
    say("\nGate, over all tables")
    rows = [(named, result.state, *result.axes.values()) for named, _, result in groups]
    _print_some(["days", "state", *Axis], rows, limit)
    for named, day, result in groups[:limit]:
        details = read_details(store, day) if result.detail else None
        for finding in details.checks if details else ():
            if finding.table in tables and finding.level in (Level.WARN, Level.FAIL):
                say(f"{named}: {finding}")
        if result.accepted_reason:
            say(f"{named}: accepted: {result.accepted_reason}")


def _show_publishes(published: Published, own_days: Collection[date], limit: int | None) -> None:
    alike: dict[Publish, list[date]] = defaultdict(list)
    for day in own_days:
        alike[published.of_days[day]].append(day)
    rows = [
        (
            days.describe(covered) or "the whole table",
            publish.run_id,
            f"{publish.at:%Y-%m-%d %H:%M:%S}",
            f"{publish.version}" + " (expired)" * (publish.version not in published.snapshots),
        )
        for publish, covered in (alike or {published.of_table: []}).items()
    ]
    say("\nPublished")
    _print_some(["what", "run", "at (UTC)", "lake snapshot"], rows, limit)


def _print_some(columns: Sequence[str], rows: Sequence[Sequence[object]], limit: int | None) -> None:
    print_table(columns, rows[:limit])
    if limit and len(rows) > limit:
        say(f"and {len(rows) - limit:,} more: --all lists them")


def _span(values: Iterable[date | None] | Iterable[int | None]) -> str:
    known: list[Any] = [value for value in values if value is not None]
    return " to ".join(dict.fromkeys(map(str, (min(known), max(known))))) if known else ""


def _cell(value: str | None) -> str:
    return "NULL" if value is None else " ".join(value.split())
