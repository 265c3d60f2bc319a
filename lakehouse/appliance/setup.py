"""Makes the databases, the bucket and Airflow's login. Every start runs it, so it only adds and updates."""

import logging
import subprocess
import sys

from botocore.exceptions import BotoCoreError, ClientError

from elt import clock
from elt.errors import LakehouseError, TransientError, UsageError, first_line
from elt.postgres import Dsn, Session
from elt.storage.records import read_record, write_record
from elt.storage.s3 import s3_client
from elt.storage.store import S3Location, Store
from lakehouse import redaction
from lakehouse.appliance import environment
from lakehouse.appliance.environment import AIRFLOW_USER, DEMO_TARGETS, KEYS, Env, is_demo
from lakehouse.appliance.keys import read_keys
from lakehouse.appliance.layout import Layout
from lakehouse.config import dsn
from lakehouse.config.settings import Settings, load_settings_leniently
from lakehouse.demo import database
from lakehouse.demo.fleet import targets_toml
from lakehouse.local.process import last_words

log = logging.getLogger(__name__)

_DEMO_MARK = "control/demo.json"


def prepare_stores(given: Env, layout: Layout) -> None:
    env = environment.complete(given, layout)
    settings, keys = load_settings_leniently(env), read_keys(layout.path(KEYS))
    owners = {
        "airflow": keys.airflow_database,
        "catalog": keys.catalog,
        "metabase": given["LAKEHOUSE_METABASE_DB_PASSWORD"],
    }
    superuser = dsn.parse("LAKEHOUSE_POSTGRES_PASSWORD", environment.superuser_url(given, layout))
    _create_databases(superuser, owners)
    if "LAKEHOUSE_STORAGE_URL" not in given:
        _create_bucket(settings)
    _keep_demo_apart(settings.store, is_demo(given))
    if is_demo(given):
        log.info("Loading the demo's source")
        layout.path(DEMO_TARGETS).write_text(targets_toml(), "utf-8")
        database.load(env["LAKEHOUSE_SOURCE_URL"], clock.now().date())


def prepare_airflow(given: Env, layout: Layout) -> None:
    env = environment.complete(given, layout)
    log.info("Preparing Airflow's database and login")
    _run(env, "airflow", "db", "migrate")
    # Typed twice at the prompt, since any user of the host can read a command line.
    typed = f"{given['LAKEHOUSE_AIRFLOW_PASSWORD']}\n" * 2
    person = ["--firstname=Lakehouse", "--lastname=Admin", "--email=admin@example.com", "--role=Admin"]
    if "already exists" in _run(env, "airflow", "users", "create", "-u", AIRFLOW_USER, *person, typed=typed):
        _run(env, "airflow", "users", "reset-password", "-u", AIRFLOW_USER, typed=typed)


def _create_databases(superuser: Dsn, owners: dict[str, str]) -> None:
    """A database for each role, named as the role is and closed to the others."""
    with Session(superuser, "appliance's PostgreSQL", timeout=120, read_only=False) as session:
        for name, password in owners.items():
            redaction.learn(password)
            if not session.execute("select 1 from pg_roles where rolname = %s", (name,)):
                session.execute(f"create role {name} login")
            session.execute(f"alter role {name} password %s", (password,))
            if not session.execute("select 1 from pg_database where datname = %s", (name,)):
                session.execute(f"create database {name} owner {name}")
            session.execute(f"revoke all on database {name} from public")


def _create_bucket(settings: Settings) -> None:
    assert isinstance(settings.storage, S3Location)
    client = s3_client(settings.storage, settings.statement_timeout)
    try:
        client.create_bucket(Bucket=settings.storage.bucket)
    except client.exceptions.BucketAlreadyOwnedByYou:
        pass
    except (BotoCoreError, ClientError) as error:
        raise TransientError(
            f"MinIO did not create the bucket: {first_line(error)}. See `docker compose logs minio`."
        ) from error


def _keep_demo_apart(store: Store, demo: bool) -> None:
    """Refuse to mix the demo's rows with real ones, even if its volumes have been copied or renamed."""
    marked = read_record(store, _DEMO_MARK) is not None
    if marked and not demo:
        raise UsageError(
            "The storage holds the demo's made-up rows, so real ones will not be added. "
            "Point LAKEHOUSE_STORAGE_URL at an empty bucket, or remove the demo's copy from this one."
        )
    if demo and not marked:
        if store.tags("raw"):
            raise UsageError(
                "The storage holds a real archive, so the demo will not start on it. "
                "Put your .env back and leave out `--profile demo`."
            )
        write_record(store, _DEMO_MARK, {"made_up": True})


def _run(env: Env, program: str, *args: str, typed: str = "") -> str:
    done = subprocess.run(
        [sys.executable, "-m", program, *args],
        env=env,
        input=typed,
        capture_output=True,
        encoding="utf-8",
        # Without a terminal, a password prompt reads standard input.
        start_new_session=bool(typed),
        check=False,
    )
    if done.returncode:
        raise LakehouseError(f"`{program} {' '.join(args[:2])}` failed: {last_words(done.stderr)}")
    return done.stdout
