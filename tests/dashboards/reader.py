"""Metabase's settings for a test's lake."""

import secrets

from lakehouse.config.metabase import MetabaseSettings, load_metabase_settings
from lakehouse.config.settings import load_settings
from lakehouse.local.process import find_program
from publish.metabase import key, role
from tests.support import services


def metabase_env(url: str = "http://127.0.0.1:1") -> dict[str, str]:
    """A role and a key of its own, with passwords that need quoting wherever they go."""
    services.program("mc")
    name = secrets.token_hex(4)
    values = {
        "URL": url,
        "ADMIN_EMAIL": "admin@example.com",
        "ADMIN_PASSWORD": "admin-password-1",
        "CATALOG_USER": f"Reader {name}",
        "CATALOG_PASSWORD": f"it's 100% \\ {name}",
        "S3_ACCESS_KEY": f"reader-{name}",
        "S3_SECRET_KEY": f"it's:a/secret@{name}",
    }
    return {f"LAKEHOUSE_METABASE_{name}": value for name, value in values.items()}


def create_reader(env: dict[str, str]) -> MetabaseSettings:
    metabase = load_metabase_settings(load_settings(env))
    role.create_role(metabase.admin.catalog, metabase.reader.catalog, 60)
    key.create_key(find_program("mc"), metabase.admin.storage, metabase.reader.storage, 60)
    return metabase
