"""The storage's settings: a directory, or a bucket with its endpoint and keys."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from elt.errors import UsageError
from elt.storage.store import Location, S3Location
from lakehouse.config.values import http_url, local_folder


def storage_location(env: Mapping[str, str], home: Path) -> Location:
    name = "LAKEHOUSE_STORAGE_URL"
    text = env.get(name, str(home / "storage"))
    scheme, has_scheme, rest = text.partition("://")
    if not has_scheme and text.lower().startswith("s3:"):
        raise UsageError(f"{name}={text} lacks a slash. Write s3://bucket[/prefix].")
    if not has_scheme:
        return local_folder(name, text)
    if scheme.lower() == "file":
        return local_folder(name, unquote(rest))
    bucket, _, prefix = rest.partition("/")
    if scheme.lower() != "s3" or not re.fullmatch(r"[\w.-]+", bucket):
        shown = f"{scheme}://{rest.rpartition('@')[2]}"
        raise UsageError(f"{name}={shown} is neither a directory nor s3://bucket[/prefix].")
    # DuckDB would read these as a pattern or as options, and so reach other objects than we do.
    if re.search(r"[*?\[\\]|(^|/)\.\.?(/|$)", prefix):
        raise UsageError(f"{name}={text} has *, ?, [, \\ or a part of dots in its prefix. Choose another.")
    for key in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        if key not in env:
            raise UsageError(f"{name}={text} needs {key}. Set it too.")
    endpoint = http_url(env, "AWS_ENDPOINT_URL")
    return S3Location(
        bucket=bucket,
        prefix="/".join(part for part in prefix.split("/") if part),
        endpoint=endpoint.rstrip("/") if endpoint else None,
        region=env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION", "us-east-1"),
        access_key=env["AWS_ACCESS_KEY_ID"],
        secret_key=env["AWS_SECRET_ACCESS_KEY"],
        session_token=env.get("AWS_SESSION_TOKEN"),
    )
