"""A new day and an edited mart, for a large fleet with a long past. Each step is a process."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import history, past
from benchmarks.fleet import Fleet
from benchmarks.measuring import Cost, Figure, Home, typical, watch_spill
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
_REPEATS = 2
_EDITED = "models/marts/verdicts/mart_uptime_slo.sql"


def figures(folder: Path, server: Postgres, fleet: Fleet, length: int, shorter: int) -> Iterator[Figure]:
    """The past grows backwards, so that both lengths are timed on the same day."""
    project = shutil.copytree(PACKAGED_PROJECT, folder / "project")
    archived = history.with_history(folder, server, fleet, _REAL_DAYS, in_source=0)
    home = Home(folder, {**archived.env, "LAKEHOUSE_DBT_PROJECT": str(project)})
    home.lakehouse("gate", "--from", ago(_REAL_DAYS))
    home.lakehouse("transform")

    def step(name: str, count: int) -> Cost:
        return home.python("-m", __name__, name, count)

    def rolled_up(count: int) -> Cost:
        step("past", count)
        return step("build", count)

    def new_day(count: int) -> Cost:
        return typical(step("new-day", count) for _ in range(_REPEATS))

    def edited() -> Cost:
        mart = project / _EDITED
        mart.write_text(f"select * from (\n{mart.read_text('utf-8')})\n", "utf-8")
        return step("build", length)

    with watch_spill(home) as first_spills:
        first_rollups = rolled_up(shorter)
    early = new_day(shorter)
    with watch_spill(home) as rollup_spills:
        rollups = rolled_up(length)
    with watch_spill(home) as spills:
        late = new_day(length)
    edit = typical(edited() for _ in range(_REPEATS))

    what = f"A new day after {length} days, {fleet.instances} instances"
    yield Figure(what, late.seconds, f"after {shorter} days", early.seconds, limit=1.2)
    yield Figure("Its memory", late.megabytes, "the limit", 2000, "MB", 1)
    yield Figure("Its spill", max(spills), "the limit", 1000, "MB", 1)
    yield Figure("An edited mart, with that past", edit.seconds, "the new day", late.seconds, limit=1.3)
    yield Figure(
        f"Rollups and marts of {length} days",
        first_rollups.seconds + rollups.seconds,
        "the new day",
        late.seconds,
    )
    yield Figure("Its memory", max(first_rollups.megabytes, rollups.megabytes), "the limit", 2000, "MB", 1)
    yield Figure("Its spill", max(first_spills + rollup_spills), "the limit", 1000, "MB", 1)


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
