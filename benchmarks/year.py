"""A new day and an edited mart, for a large fleet with a long past. Each step is a process."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import history, past
from benchmarks.fleet import Fleet
from benchmarks.measuring import REPEATS, Cost, Figure, Home, typical, watch_spill
from elt import days
from elt.clock import ago
from elt.storage.directory import DirectoryStore
from elt.transform import warehouse
from elt.transform.admitted import AdmittedDays
from elt.transform.backlog import Backlog
from elt.transform.build import Transform
from elt.transform.dbt_runner import PACKAGED_PROJECT
from elt.transform.project import read_graph
from lakehouse.config.settings import Settings, load_settings
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline.stages.facts import admitted_days

_REAL_DAYS = 2
_SHORTER = "shorter.duckdb"
_EDITED = "models/marts/verdicts/mart_uptime_slo.sql"


def figures(folder: Path, server: Postgres, fleet: Fleet, length: int, shorter: int) -> Iterator[Figure]:
    """The past grows backwards, so that both lengths are timed on the same day."""
    project = shutil.copytree(PACKAGED_PROJECT, folder / "project")
    archived = history.with_history(folder, server, fleet, _REAL_DAYS, in_source=0)
    home = Home(folder, {**archived.env, "LAKEHOUSE_DBT_PROJECT": str(project)})
    home.lakehouse("gate", "--from", ago(_REAL_DAYS))
    home.lakehouse("transform")

    def rolled_up(count: int) -> Cost:
        _step(home, "past", count)
        return _step(home, "build", count)

    with watch_spill(home) as spills:
        first = rolled_up(shorter)
        shutil.copyfile(home.settings.dbt.warehouse, folder / _SHORTER)
        second = rolled_up(length)
    what = f"Rollups and marts of {length} days"
    yield from _new_days(home, fleet, length, shorter)
    yield Figure(what, first.seconds + second.seconds, f"of {shorter} days", first.seconds)
    yield Figure("Its memory", max(first.megabytes, second.megabytes), "the limit", 2000, "MB", 1)
    yield Figure("Its spill", max(spills), "the limit", 1000, "MB", 1)


def _new_days(home: Home, fleet: Fleet, length: int, shorter: int) -> Iterator[Figure]:
    built, aside = home.settings.dbt.warehouse, home.folder / "longer.duckdb"

    def on_the_shorter_past() -> Cost:
        built.rename(aside)
        (home.folder / _SHORTER).rename(built)
        cost = _step(home, "new-day", shorter)
        built.rename(home.folder / _SHORTER)
        aside.rename(built)
        return cost

    def edited() -> Cost:
        mart = home.settings.dbt.project / _EDITED
        mart.write_text(f"select * from (\n{mart.read_text('utf-8')})\n", "utf-8")
        return _step(home, "build", length)

    # In turns, so that the machine's moods fall on both alike.
    with watch_spill(home) as spills:
        rounds = [(on_the_shorter_past(), _step(home, "new-day", length)) for _ in range(REPEATS)]
    early, late = map(typical, zip(*rounds, strict=True))
    edit = typical(edited() for _ in range(REPEATS))
    what = f"A new day after {length} days, {fleet.instances} instances"
    yield Figure(what, late.seconds, f"after {shorter} days", early.seconds, limit=1.2)
    yield Figure("Its memory", late.megabytes, "the limit", 2000, "MB", 1)
    yield Figure("Its spill", max(spills), "the limit", 1000, "MB", 1)
    yield Figure("An edited mart, with that past", edit.seconds, "the new day", late.seconds, limit=1.3)


def _step(home: Home, name: str, length: int) -> Cost:
    return home.python("-m", __name__, name, length)


def _run_step(name: str, length: int) -> None:
    settings = load_settings()
    real = admitted_days(settings)
    newest = max(real.by_day)
    span = days.between(newest - (length - 1) * days.DAY, newest)
    admitted = replace(real, by_day={**dict.fromkeys(span, real.by_day[newest]), **real.by_day})
    if name == "past":
        _write_past(settings, admitted)
        return
    # An empty store, so that the day's facts are computed and stored, and not fetched.
    store = settings.home / "stored-facts"
    shutil.rmtree(store, ignore_errors=True)
    transform = Transform(
        real.archive, settings.dbt, admitted.by_day, real.coverage, (), facts_store=DirectoryStore(store)
    )
    if name == "new-day":
        del transform.state.days[newest]
    transform.run()


def _write_past(settings: Settings, admitted: AdmittedDays) -> None:
    """Leaves the warehouse with the facts of the days that it lacked, and with their rollups to build."""
    state, graph = warehouse.read_state(settings.dbt), read_graph(settings.dbt)
    assert state
    lacked, backlog = sorted(admitted.by_day.keys() - state.days.keys()), Backlog(state, graph, admitted)
    backlog.take_changes()
    backlog.finish(graph.facts, admitted.by_day)
    with warehouse.connect(settings.dbt) as con:
        past.write(con, graph.facts, max(admitted.by_day), lacked)
        warehouse.write_state(con, state)


if __name__ == "__main__":
    _run_step(sys.argv[1], int(sys.argv[2]))
