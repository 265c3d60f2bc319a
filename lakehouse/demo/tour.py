"""The demo from start to end: fill a source, run the chain, purge the source, say what is left."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from psycopg2.extensions import make_dsn

from elt import clock, days
from lakehouse.config.settings import load_settings
from lakehouse.config.values import database as database_setting
from lakehouse.demo import database, folder, schema, summary
from lakehouse.local.postgres import Postgres
from lakehouse.pipeline import chain
from lakehouse.pipeline.runs import new_run
from lakehouse.terminal import progress, tell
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
        whole = new_run("run", None, today - days.DAY)
        chain.execute(settings, whole, chain.CHAIN, lambda done: tell(f"{done.stage:<10} {done.summary}"))
        schema.purge(url, clock.now())
        write_report(settings.lake, home / folder.REPORT)
        summary.show(settings)


@contextmanager
def _source(env: Mapping[str, str]) -> Iterator[str]:
    if given := database_setting(env, "LAKEHOUSE_SOURCE_URL"):
        yield make_dsn(**given.params)
    else:
        with Postgres() as server:
            yield server.create_database("dbtower")
