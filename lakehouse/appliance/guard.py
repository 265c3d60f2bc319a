"""What is checked before any server starts, since PostgreSQL keeps the first password that it is given.

Compose does not tell a container which profile is on. So each profile has a service that leaves a ticket, and
each start uses the tickets up.
"""

import logging

from elt.errors import UsageError
from elt.storage.store import S3Location
from lakehouse.appliance import workers
from lakehouse.appliance.environment import DEMO_PASSWORD, KEYS, Env, complete, is_demo
from lakehouse.appliance.keys import create_keys
from lakehouse.appliance.layout import Layout
from lakehouse.config.settings import Settings, load_settings_leniently

log = logging.getLogger(__name__)

PASSWORDS = (
    "LAKEHOUSE_POSTGRES_PASSWORD",
    "LAKEHOUSE_MINIO_PASSWORD",
    "LAKEHOUSE_AIRFLOW_PASSWORD",
    "LAKEHOUSE_METABASE_DB_PASSWORD",
    "LAKEHOUSE_METABASE_ADMIN_PASSWORD",
)
# Where docker-compose.yml mounts LAKEHOUSE_BACKUP_DIR.
_BACKUP_MOUNT = "/backup"
# MinIO's minimum.
_SHORTEST = 8


def leave_demo_ticket(layout: Layout) -> None:
    leave_ticket(layout, "demo")


def leave_ticket(layout: Layout, profile: str) -> None:
    layout.path("").mkdir(parents=True, exist_ok=True)
    layout.path(f"{profile}-ticket").touch()


def _take_ticket(layout: Layout, profile: str) -> bool:
    ticket = layout.path(f"{profile}-ticket")
    found = ticket.exists()
    ticket.unlink(missing_ok=True)
    return found


def check(given: Env, layout: Layout) -> None:
    with_workers = _take_ticket(layout, "workers")
    _check_profile(given, _take_ticket(layout, "demo"))
    _check_passwords(given)
    create_keys(layout.path(KEYS))
    settings = load_settings_leniently(complete(given, layout))
    # Refusing to start would also stop the offload and the deadman. Each run alerts on these.
    for problem in settings.problems.values():
        log.warning("%s", problem)
    if not isinstance(settings.storage, S3Location):
        raise UsageError(
            "Under Compose, LAKEHOUSE_STORAGE_URL cannot be a directory, which Metabase could not read. "
            "Write s3://bucket[/prefix], or unset it to use the bundled MinIO."
        )
    backup = given.get("LAKEHOUSE_BACKUP_URL", _BACKUP_MOUNT)
    if backup != _BACKUP_MOUNT and not backup.lower().startswith("s3:"):
        raise UsageError(
            "Under Compose, a directory in LAKEHOUSE_BACKUP_URL would be inside a container, and be lost "
            "with it. Unset it, and name the folder in LAKEHOUSE_BACKUP_DIR."
        )
    if not is_demo(given):
        _check_source(settings)
    workers.switch(layout, with_workers)


def _check_profile(given: Env, demo_profile: bool) -> None:
    if demo_profile and not is_demo(given):
        raise UsageError(
            "LAKEHOUSE_SOURCE_URL names a real DBTower, so the demo will not start here. "
            "Leave out `--profile demo`, or move .env aside to run the demo."
        )
    if is_demo(given) and not demo_profile:
        raise UsageError(
            "LAKEHOUSE_SOURCE_URL is not set. Copy .env.example to .env and fill in its first part, "
            "or try the demo: docker compose --profile demo up"
        )


def _check_passwords(given: Env) -> None:
    demo = [name for name in PASSWORDS if given.get(name, DEMO_PASSWORD) == DEMO_PASSWORD]
    if demo and not is_demo(given):
        raise UsageError(
            f"The demo's password is public and may not guard real data. Set {', '.join(demo)} in .env."
        )
    for name in PASSWORDS:
        if len(given.get(name, DEMO_PASSWORD)) < _SHORTEST:
            raise UsageError(
                f"{name} has fewer than {_SHORTEST} characters. Lengthen it. "
                "If it holds $ or #, put it in single quotes, or Compose cuts it short."
            )
    if not any(letter.isdigit() for letter in given.get("LAKEHOUSE_METABASE_ADMIN_PASSWORD", DEMO_PASSWORD)):
        raise UsageError(
            "LAKEHOUSE_METABASE_ADMIN_PASSWORD has no digit, so Metabase would refuse it and stay without "
            "an administrator. Add one."
        )


def _check_source(settings: Settings) -> None:
    if settings.require_source().params.get("password") == DEMO_PASSWORD:
        raise UsageError(
            "LAKEHOUSE_SOURCE_URL holds the demo's password, and made-up rows must not enter a real archive. "
            "Name your DBTower's database, or unset it and use `--profile demo`."
        )
    for dsn in (settings.source, settings.writeback, settings.catalog):
        if dsn and dsn.params.get("host", "localhost") == "localhost":
            raise UsageError(
                f"{dsn.setting} names localhost, which in a container is the container itself. "
                "For a database on this machine, write host.docker.internal."
            )
