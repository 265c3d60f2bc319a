"""`lakehouse maintain` and `lakehouse writeback`"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from lakehouse.failures import classify
from lakehouse.terminal import say

if TYPE_CHECKING:
    from lakehouse.config.settings import Settings

app = typer.Typer()


@app.command()
def maintain() -> None:
    """Compact the lake and delete what has expired from it.

    Snapshots older than LAKEHOUSE_SNAPSHOT_DAYS (7) expire. Every table is checked to hold the same rows
    afterwards. Built facts that no model or day uses any more are removed. The archive is never touched.

    Example: lakehouse maintain
    """
    from lakehouse.config.settings import load_settings
    from lakehouse.upkeep import maintenance

    settings = load_settings()
    with _alerting(settings, maintenance.alert):
        done = maintenance.maintain(settings)
    say(str(done))


@app.command()
def writeback() -> None:
    """Replace DBTower's long-term baseline with the lake's.

    It is one transaction, as the role in LAKEHOUSE_WRITEBACK_URL. A failure leaves the old rows.

    Example: lakehouse writeback
    """
    from lakehouse.config.settings import load_settings
    from lakehouse.pipeline import writeback

    settings = load_settings()
    target = writeback.require_target(settings)
    with _alerting(settings, writeback.alert):
        rows = writeback.write_back(settings)
    say(f"Rows now in baseline_longterm at {target}: {rows:,}")


@contextmanager
def _alerting(settings: "Settings", alert: Callable[["Settings", str], None]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        alert(settings, str(classify(error)))
        raise
