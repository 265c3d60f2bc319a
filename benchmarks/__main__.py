"""Runs the benchmarks on servers and in a folder of their own, and prints a Markdown table."""

import os
from collections.abc import Callable, Iterator
from enum import StrEnum, auto
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks import compare, daily, offload, pace, report, s3, stages, workers, year
from benchmarks.accuracy import capacity, slowdowns
from benchmarks.accuracy.healthy import false_alarms
from benchmarks.fleet import Fleet
from benchmarks.measuring import Figure
from lakehouse.local.minio import Minio
from lakehouse.local.postgres import Postgres


class Size(StrEnum):
    QUICK = auto()
    FULL = auto()


class Part(StrEnum):
    OFFLOAD = auto()
    MASKING = auto()
    MEMORY = auto()
    LONG = auto()
    WIDE = auto()
    PACE = auto()
    YEAR = auto()
    STAGES = auto()
    SETTINGS = auto()
    S3 = auto()
    WORKERS = auto()
    COMPARE = auto()
    ACCURACY = auto()
    HEALTHY = auto()
    REPORT = auto()


def main(
    size: Annotated[Size, typer.Argument(help="The targets are set for the full size.")] = Size.QUICK,
    only: Annotated[list[Part] | None, typer.Option(help="Run this part. It may be repeated.")] = None,
) -> None:
    """Exits 1 if a figure of the full size misses its target."""
    full, missed = size is Size.FULL, False
    print(f"{size} size, {os.cpu_count()} cores\n")
    print("| What | Measured | Beside | Measured | Ratio | At most |\n|---|--:|---|--:|--:|--:|")
    for part in only or Part:
        with TemporaryDirectory(prefix="lakehouse-bench-") as folder, Postgres() as server, Minio() as minio:
            for figure in _figures(part, full, Path(folder), server, minio):
                print(figure, flush=True)
                missed |= figure.missed
    raise typer.Exit(full and missed)


def _figures(part: Part, full: bool, folder: Path, server: Postgres, minio: Minio) -> Iterator[Figure]:
    parts: dict[Part, Callable[[], Iterator[Figure]]] = {
        Part.OFFLOAD: lambda: offload.speed(folder, server, Fleet(24 if full else 3, batches=1440)),
        Part.MASKING: lambda: offload.masking(folder, server, Fleet(24 if full else 5, batches=1440)),
        Part.MEMORY: lambda: offload.memory(folder, server, Fleet(3, batches=1440) if full else Fleet(1)),
        Part.LONG: lambda: daily.on_long(
            folder, server, minio, *((Fleet(6), 365, 190) if full else (Fleet(1), 30, 16))
        ),
        Part.WIDE: lambda: daily.on_wide(folder, server, minio, Fleet(300 if full else 10), 7),
        Part.PACE: lambda: pace.figures(
            folder, server, *((30, 300, (10, 100, 1000)) if full else (10, 30, ()))
        ),
        Part.YEAR: lambda: year.figures(
            folder, server, *((Fleet(300, 1440), 365, 183) if full else (Fleet(5), 30, 15))
        ),
        Part.STAGES: lambda: chain.from_iterable(
            stages.figures(folder / str(count), server, Fleet(count, batches=1440))
            for count in ((10, 100) if full else (2,))
        ),
        Part.SETTINGS: lambda: daily.by_setting(folder, server, minio, Fleet(6 if full else 1)),
        Part.S3: lambda: s3.figures(folder, server, minio, None if full else 14),
        Part.WORKERS: lambda: workers.figures(
            folder,
            server,
            *((Fleet(300, batches=1440), 6, None) if full else (Fleet(2, batches=1440), 2, 400_000)),
        ),
        Part.COMPARE: lambda: compare.figures(folder, *((300, 365) if full else (30, 30))),
        Part.ACCURACY: lambda: chain(
            capacity.figures(folder / "sizes", 200 if full else 50),
            slowdowns.figures(folder, 720 if full else 240),
        ),
        Part.HEALTHY: lambda: false_alarms.figures(folder, (1, 2, 3) if full else (1,)),
        Part.REPORT: lambda: report.figures(folder, *((300, 365) if full else (30, 90))),
    }
    return parts[part]()


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(main)
app(prog_name="python -m benchmarks")
