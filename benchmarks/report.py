"""The report of a large fleet over a year, beside the demo's: its size, and how long it takes to open."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import Figure, Home, megabytes_in
from benchmarks.wide_lake import widen
from lakehouse.config.settings import load_settings
from publish.lake import connect
from publish.report import render
from publish.report.content import read_content

_OPENINGS = 7
_DRAWN = "main[aria-busy=false] .plot svg"


def figures(folder: Path, instances: int, days: int) -> Iterator[Figure]:
    Home(folder, {}).lakehouse("demo", "--throw-away")
    demo = load_settings({"LAKEHOUSE_HOME": str(folder / ".lakehouse" / "demo")})
    wide = folder / "wide.html"
    with connect(demo.lake) as con:
        widen(con, instances, days)
        wide.write_bytes(render(read_content(con, {})).encode())
    what = f"Report of {instances} instances and {days} days"
    yield Figure(f"{what}: size", megabytes_in([wide]), "its limit", 15, "MB", limit=1)
    large, small = opening_seconds([wide, demo.home / "report.html"])
    yield Figure(f"{what}: opening in Chromium", large, "the demo's", small, limit=3)


def opening_seconds(reports: list[Path]) -> list[float]:
    """From asking for each file in a new tab until its overview is drawn, chart included. They take turns."""
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        raise SystemExit("This benchmark needs Chromium. Run `make tools`.")
    seconds: dict[Path, list[float]] = {report: [] for report in reports}
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        for report in reports * _OPENINGS:
            with browser.new_context(offline=True) as context:
                page = context.new_page()
                started = time.monotonic()
                page.goto(report.as_uri())
                page.wait_for_function("selector => document.querySelector(selector)", arg=_DRAWN)
                seconds[report].append(time.monotonic() - started)
    return [median(each) for each in seconds.values()]
