"""The settings of `lakehouse provision`. Each name begins with LAKEHOUSE_METABASE_.

Needed:
    URL                 where this command reaches Metabase
    ADMIN_EMAIL         Metabase's administrator, created on the first run
    ADMIN_PASSWORD
    CATALOG_PASSWORD    of the SELECT-only catalog role
    S3_SECRET_KEY       of the key that reads lake/ and nothing else; MinIO wants 8 characters or more

Optional:
    CATALOG_USER        that role (metabase_reader)
    S3_ACCESS_KEY       that key (metabase-reader)
    CATALOG_HOST        where Metabase reaches the catalog and the storage, if not where the pipeline does
    CATALOG_PORT
    S3_ENDPOINT_URL
    CATALOG_CA_FILE     where Metabase finds their certificate authorities, if not where the pipeline does
    S3_CA_FILE
    CATALOG_ADMIN_URL   for --create-role, if the pipeline's own role may not create roles
    S3_ADMIN_ACCESS_KEY for --create-key, if the pipeline's own key is not MinIO's administrator
    S3_ADMIN_SECRET_KEY

Compose runs `lakehouse provision --create-role --create-key` once something has been published.
"""

from dataclasses import dataclass, replace
from pathlib import Path

from elt.errors import UsageError
from elt.postgres import Dsn
from elt.storage.store import S3Location
from lakehouse.config.settings import Settings
from lakehouse.config.values import database, http_url
from publish.metabase.config import Access, Site

PREFIX = "LAKEHOUSE_METABASE_"
# What the reader takes from the pipeline's address: the server, and how to verify it. The pipeline's client
# certificate and password file are its own.
_SHARED_PARAMS = ("host", "port", "dbname", "sslmode", "sslrootcert", "options")
# libpq would take these from the pipeline's environment, which Metabase does not have.
_LIBPQ_VARIABLES = {"sslmode": "PGSSLMODE", "sslrootcert": "PGSSLROOTCERT"}


@dataclass(frozen=True)
class MetabaseSettings:
    site: Site
    # The read-only login and key, at the addresses that this process uses, then at Metabase's.
    reader: Access
    reader_for_metabase: Access
    # Who may create them.
    admin: Access


def load_metabase_settings(settings: Settings) -> MetabaseSettings:
    writer, env = pipeline_access(settings), settings.env
    _required(settings, "URL", "Metabase's address, such as http://localhost:13001")
    site = Site(
        url=str(http_url(env, PREFIX + "URL")).rstrip("/"),
        email=_required(settings, "ADMIN_EMAIL", "the e-mail address of Metabase's administrator"),
        password=_required(settings, "ADMIN_PASSWORD", "the password of Metabase's administrator"),
    )
    admin = _admin(settings, writer)
    reader = _reader(settings, writer)
    for other in (writer, admin):
        _refuse_shared_credentials(reader, other)
    return MetabaseSettings(site, reader, _as_metabase_reaches(settings, reader), admin)


def pipeline_access(settings: Settings) -> Access:
    if settings.catalog is None or not isinstance(settings.storage, S3Location):
        raise UsageError(
            "Metabase needs a PostgreSQL catalog and S3 storage, to be kept read-only. Set "
            "LAKEHOUSE_CATALOG_URL and LAKEHOUSE_STORAGE_URL=s3://..., or use `lakehouse report`."
        )
    return Access(settings.catalog, settings.storage)


def reader_role(settings: Settings) -> str:
    return settings.env.get(PREFIX + "CATALOG_USER", "metabase_reader")


def _required(settings: Settings, name: str, meaning: str) -> str:
    if PREFIX + name not in settings.env:
        raise UsageError(f"{PREFIX}{name} is not set. Set it to {meaning}.")
    return settings.env[PREFIX + name]


def _reader(settings: Settings, writer: Access) -> Access:
    theirs = writer.catalog.params
    # Without a name, libpq takes the role's for the database's, and the reader's role is another.
    params = {"dbname": theirs["user"]} if "user" in theirs else {}
    params |= {param: settings.env[name] for param, name in _LIBPQ_VARIABLES.items() if name in settings.env}
    params |= {name: theirs[name] for name in _SHARED_PARAMS if name in theirs}
    params["user"] = reader_role(settings)
    params["password"] = _required(settings, "CATALOG_PASSWORD", "a password for the SELECT-only role")
    storage = replace(
        writer.storage,
        access_key=settings.env.get(PREFIX + "S3_ACCESS_KEY", "metabase-reader"),
        secret_key=_required(settings, "S3_SECRET_KEY", "a secret for the key that only reads the lake"),
        session_token=None,
    )
    return Access(Dsn(f"{PREFIX}CATALOG_USER and _PASSWORD", params), storage)


def _admin(settings: Settings, writer: Access) -> Access:
    catalog, storage = writer.catalog, writer.storage
    if given := database(settings.env, PREFIX + "CATALOG_ADMIN_URL"):
        # Grants are made inside the catalog's database, whichever one the address names.
        name = {"dbname": catalog.params["dbname"]} if "dbname" in catalog.params else {}
        catalog = Dsn(given.setting, {**given.params, **name})
    if key := settings.env.get(PREFIX + "S3_ADMIN_ACCESS_KEY"):
        secret = _required(settings, "S3_ADMIN_SECRET_KEY", f"the secret of {key}")
        storage = replace(storage, access_key=key, secret_key=secret, session_token=None)
    return Access(catalog, storage)


def _refuse_shared_credentials(reader: Access, other: Access) -> None:
    # A shared password is as bad as a shared login: the other half is easy to guess.
    pairs = {
        "CATALOG_USER": (reader.catalog.params["user"], other.catalog.params.get("user")),
        "CATALOG_PASSWORD": (reader.catalog.params["password"], other.catalog.params.get("password")),
        "S3_ACCESS_KEY": (reader.storage.access_key, other.storage.access_key),
        "S3_SECRET_KEY": (reader.storage.secret_key, other.storage.secret_key),
    }
    for name, (ours, theirs) in pairs.items():
        if ours == theirs:
            raise UsageError(
                f"{PREFIX}{name} is the same as that of a login that can write. Give Metabase one of its "
                "own: `lakehouse provision --create-role --create-key` creates them."
            )


def _as_metabase_reaches(settings: Settings, reader: Access) -> Access:
    env = settings.env
    if not (port := env.get(PREFIX + "CATALOG_PORT", "5432")).isdecimal() or not 0 < int(port) < 65536:
        raise UsageError(f"{PREFIX}CATALOG_PORT={port} is not a port number. Write one such as 5432.")
    names = {
        "host": PREFIX + "CATALOG_HOST",
        "port": PREFIX + "CATALOG_PORT",
        "sslrootcert": PREFIX + "CATALOG_CA_FILE",
    }
    address = {param: env[name] for param, name in names.items() if name in env}
    storage = reader.storage
    if endpoint := http_url(env, PREFIX + "S3_ENDPOINT_URL"):
        storage = replace(storage, endpoint=endpoint.rstrip("/"))
    if ca_file := env.get(PREFIX + "S3_CA_FILE"):
        storage = replace(storage, ca_bundle=Path(ca_file))
    return Access(replace(reader.catalog, params={**reader.catalog.params, **address}), storage)
