"""The deadman's wait for the storage, which Compose starts after it."""

import logging
import time

from elt.errors import LakehouseError
from lakehouse.config.settings import Settings

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 300.0
_POLL_SECONDS = 5.0


def wait_for_storage(settings: Settings) -> None:
    """Give MinIO time to start, so that a normal start raises no alarm. If it does not, go on without it."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            settings.store.read("control/heartbeat.json")
        except LakehouseError as error:
            if (left := deadline - time.monotonic()) > 0:
                log.info("Waiting for the storage. %s", error)
                time.sleep(min(left, _POLL_SECONDS))
                continue
        return
