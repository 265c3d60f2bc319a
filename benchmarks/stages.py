"""Each stage of one new day, from PostgreSQL to the lake, at DBTower's real pace."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.fleet import Fleet
from benchmarks.loading import fill_source, new_source
from benchmarks.measuring import Figure, Home
from elt.clock import ago
from lakehouse.local.postgres import Postgres

_STAGES = ("offload", "gate", "transform", "publish")


def figures(folder: Path, server: Postgres, fleet: Fleet) -> Iterator[Figure]:
    """The day before is published. Each stage is a command, timed once."""
    url = new_source(server, fleet)
    home = Home(folder, {"LAKEHOUSE_SOURCE_URL": url})
    fill_source(url, fleet, [ago(2), ago(1)])
    home.lakehouse("run", "--to", ago(2))
    seconds = {stage: home.lakehouse(stage).seconds for stage in _STAGES}
    for stage, taken in seconds.items():
        yield Figure(
            f"A day's {stage}, {fleet.instances} instances", taken, "all four", sum(seconds.values())
        )
