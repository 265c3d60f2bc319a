"""Keeps erased texts out during runs, also on a host or in a lake that is older than the erasure."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from elt.erasure.record import (
    Erasures,
    applied_stamp,
    home_store,
    known_erasures,
    note_applied,
    save_erasures,
)
from elt.errors import LakehouseError
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of

if TYPE_CHECKING:
    from publish.lock import Writer

log = logging.getLogger(__name__)


def unfinished(erasures: Erasures) -> list[str]:
    return [
        f"The erasure that {each.operator} began at {each.at:%Y-%m-%d %H:%M} UTC ({each.reason}) is not "
        "finished. Run `lakehouse erase` again, with the same text and --yes."
        for each in erasures.unfinished.values()
    ]


@contextmanager
def offloading(settings: Settings) -> Iterator[None]:
    """Only a storage that cannot be read is an error here, as it is for the offload itself."""
    before = known_erasures(settings.store, settings.home)
    for line in unfinished(before):
        log.warning("%s", line)
    with suppress(LakehouseError, OSError):
        # So that the erasures outlive the storage.
        save_erasures([home_store(settings.home)], before)
        if applied_stamp(settings.store, "archive") not in ("", before.stamp):
            # The record is lost or damaged, so this run may let a text in. It goes when the record is back.
            note_applied(settings.store, "archive", "")
            note_applied(settings.store, "lake", "")
            note_applied(home_store(settings.home), "home", "")
    yield
    with suppress(LakehouseError, OSError):
        if known_erasures(settings.store, settings.home).stamp != before.stamp:
            # Another host has erased a text meanwhile, and we may have written it again.
            note_applied(settings.store, "archive", "")


def catch_up(settings: Settings, writer: "Writer") -> None:
    """Apply the recorded erasures wherever they have not been. It usually costs a few small reads."""
    erasures = known_erasures(settings.store, settings.home)
    if not erasures.by_id:
        return
    from elt.erasure import copying
    from lakehouse.upkeep.erase.places import in_home, in_lake
    from publish.ownership import WrongCatalogError

    copying.catch_up(archive_of(settings), settings.store, erasures)
    for area in (in_home(settings), in_lake(settings, writer)):
        if applied_stamp(area.store, area.name) != erasures.stamp:
            # The publish refuses such a catalog, unless it takes the lake over. Then the next run goes on.
            with suppress(WrongCatalogError):
                area.erase(erasures)
