"""The backup's settings: its URL, and on S3 an endpoint and keys that default to the storage's."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from elt.errors import UsageError
from elt.storage.store import Location, url
from lakehouse.config.settings import Settings
from lakehouse.config.storage import storage_location

URL = "LAKEHOUSE_BACKUP_URL"
_KEYS = {
    "AWS_ACCESS_KEY_ID": "LAKEHOUSE_BACKUP_S3_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY": "LAKEHOUSE_BACKUP_S3_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN": "LAKEHOUSE_BACKUP_S3_SESSION_TOKEN",
}
_ADDRESS = {
    "AWS_ENDPOINT_URL": "LAKEHOUSE_BACKUP_S3_ENDPOINT_URL",
    "AWS_REGION": "LAKEHOUSE_BACKUP_S3_REGION",
}


def backup_location(settings: Settings, given: str | None = None) -> Location:
    """`given` is a URL from the command line, which comes before the setting."""
    env = settings.env
    text = env.get(URL, "") if given is None else given.strip()
    if not text:
        raise UsageError(f"Name the backup, a directory or s3://bucket[/prefix], here or in {URL}.")
    names = _own_names(env)
    own = {theirs: env[ours] for theirs, ours in names.items() if ours in env}
    inherited = {name: value for name, value in env.items() if name not in names}
    try:
        location = storage_location({**inherited, **own, "LAKEHOUSE_STORAGE_URL": text}, settings.home)
    except UsageError as error:
        message = reword(str(error), env)
        raise UsageError(message if given is None else message.replace(f"{URL}=", "The backup ")) from None
    if _overlap(location, settings.storage):
        raise UsageError(
            f"The backup {url(location)} and the storage {url(settings.storage)} are the same place, or one "
            "is inside the other. Name a place that would outlive the storage."
        )
    if _overlap(location, settings.home / "scratch"):
        raise UsageError(f"The backup {url(location)} overlaps the temporary files in LAKEHOUSE_HOME.")
    return location


def reword(message: str, env: Mapping[str, str]) -> str:
    """A message about the storage's settings, made to name the backup's."""
    names = {"LAKEHOUSE_STORAGE_URL": URL, **_own_names(env)}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), message)


def _own_names(env: Mapping[str, str]) -> dict[str, str]:
    """The storage's settings that the backup's replace. The keys are replaced together."""
    keys = _KEYS if any(name in env for name in _KEYS.values()) else {}
    return keys | {theirs: ours for theirs, ours in _ADDRESS.items() if ours in env}


def _overlap(one: Location, other: Location) -> bool:
    if isinstance(one, Path) and isinstance(other, Path):
        return one.is_relative_to(other) or other.is_relative_to(one)
    if isinstance(one, Path) or isinstance(other, Path):
        return False
    servers = {(each.endpoint or "").lower().replace("//localhost", "//127.0.0.1") for each in (one, other)}
    first, second = (PurePosixPath(each.bucket, each.prefix) for each in (one, other))
    return len(servers) == 1 and (first.is_relative_to(second) or second.is_relative_to(first))
