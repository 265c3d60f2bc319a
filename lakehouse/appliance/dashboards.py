"""Sets up Metabase: its administrator at once, and the dashboards when the lake has tables to show."""

import logging
import subprocess
import sys
import time

from elt.errors import LakehouseError
from lakehouse.appliance import environment
from lakehouse.appliance.environment import Env
from lakehouse.appliance.layout import Layout
from lakehouse.config.metabase import load_metabase_settings
from lakehouse.config.settings import Settings, load_settings
from publish.metabase.api import signed_in
from publish.metabase.check import require_upgraded
from publish.pipeline_tables import PUBLISHED_DAYS
from publish.query import run_query

log = logging.getLogger(__name__)

PROVISIONED = "provisioned"
_POLL_SECONDS = 20
_METABASE_START_SECONDS = 600


def provision(given: Env, layout: Layout) -> None:
    env = environment.complete(given, layout)
    layout.path(PROVISIONED).unlink(missing_ok=True)
    settings = load_settings(env)
    # The first sign-in creates the administrator. Until then Metabase offers that role to any visitor.
    with signed_in(load_metabase_settings(settings).site, _METABASE_START_SECONDS):
        log.info("Metabase has its administrator")
    _wait_for_first_publish(settings)
    command = [sys.executable, "-m", "lakehouse", "provision", *provision_options(given)]
    if subprocess.run(command, env=env, check=False).returncode:
        raise LakehouseError("The dashboards are not set up. Fix the above, and run `docker compose up -d`.")
    layout.path(PROVISIONED).touch()


def provision_options(given: Env) -> list[str]:
    """Create Metabase's role and key on the bundled servers, and on others if an admin login is set."""
    servers = {
        "--create-role": ("LAKEHOUSE_CATALOG_URL", "LAKEHOUSE_METABASE_CATALOG_ADMIN_URL"),
        "--create-key": ("LAKEHOUSE_STORAGE_URL", "LAKEHOUSE_METABASE_S3_ADMIN_ACCESS_KEY"),
    }
    return [option for option, (own, admin) in servers.items() if own not in given or admin in given]


def _wait_for_first_publish(settings: Settings) -> None:
    told = None
    while obstacle := _obstacle(settings):
        if obstacle != told:
            log.info("Waiting for a publish. %s", obstacle)
            told = obstacle
        time.sleep(_POLL_SECONDS)


def _obstacle(settings: Settings) -> str | None:
    try:
        require_upgraded(settings.lake)
        with run_query(settings.lake, f"select 1 from {PUBLISHED_DAYS.name} limit 1") as days:
            return None if days.fetchall() else "No day has passed the gate yet."
    except LakehouseError as error:
        return str(error)
