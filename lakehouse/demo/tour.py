"""The demo from start to end: fill a source, run the chain, purge the source, say what is left."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta

from psycopg2.extensions import make_dsn

from elt import clock, days
from elt.marks import Mark, record_mark
from lakehouse.config.settings import Settings, load_settings
from lakehouse.config.values import database as database_setting
from lakehouse.demo import database, folder, schema, summary
from lakehouse.demo.fleet.mysql import WIKI
from lakehouse.demo.fleet.postgresql import ORDERS
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline import chain
from lakehouse.pipeline.runs import new_run
from lakehouse.terminal import progress, tell
from lakehouse.upkeep.acknowledgements import acknowledge
from publish.lake import connect
from publish.report import write_report


def run(env: Mapping[str, str], throw_away: bool) -> None:
    """Of the user's settings only the home and the source count: the others lead to real data."""
    home = load_settings({"LAKEHOUSE_HOME": env.get("LAKEHOUSE_HOME", "")}).home / "demo"
    with folder.claimed(home), _source({} if throw_away else env) as url:
        today = clock.now().date()
        tell("Filling a made-up DBTower")
        with progress("fill") as report:
            database.load(url, today, afresh=True, progress=report)
        # Only now, so that a refused database costs nobody their last demo.
        settings = load_settings(folder.prepare(home, url))
        _mark_release(settings, today)
        # Two runs, so that the findings have a past: one of them is acknowledged, and one is then fixed.
        _run(settings, today - 3 * days.DAY)
        _acknowledge_one(settings)
        _run(settings, today - days.DAY)
        schema.purge(url, clock.now())
        write_report(settings.lake, home / folder.REPORT)
        summary.show(settings, today)


def _run(settings: Settings, last: date) -> None:
    tell(f"Running up to {last}")
    run = new_run("run", None, last)
    chain.execute(settings, run, chain.CHAIN, lambda done: tell(f"{done.stage:<10} {done.summary}"))


def _mark_release(settings: Settings, today: date) -> None:
    """The release that dropped orders-pg's orders_referrer_idx, as its team's CI job would record it."""
    at = datetime.combine(today, time()) - timedelta(days=16, minutes=10)
    record_mark(settings.store, Mark.new("release 4.2", at, {"team": [ORDERS.team]}, "ci"))


def _acknowledge_one(settings: Settings) -> None:
    query = "select finding_id from mart_findings where kind = 'backup' and instance_name = ?"
    with connect(settings.lake) as lake:
        [(finding_id,)] = lake.execute(query, [WIKI.name]).fetchall()
    acknowledge(settings, [finding_id], "Its pages are exported to Git every night", None, undo=False)


@contextmanager
def _source(env: Mapping[str, str]) -> Iterator[str]:
    if given := database_setting(env, "LAKEHOUSE_SOURCE_URL"):
        yield make_dsn(**given.params)
    else:
        with Postgres() as server:
            yield server.create_database("dbtower")
