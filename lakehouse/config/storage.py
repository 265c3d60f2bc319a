"""The storage's settings: a directory, or a bucket with its endpoint and keys."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from elt.errors import UsageError
from elt.storage.store import CredentialChain, Location, S3Location
from lakehouse.config.values import http_url, local_folder, optional_path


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
    return _s3_location(env, bucket, "/".join(part for part in prefix.split("/") if part))


def _s3_location(env: Mapping[str, str], bucket: str, prefix: str) -> S3Location:
    """All that boto3 would look up for itself is settled here, so that DuckDB is told the same."""
    keys = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    static = any(key in env for key in keys)
    for key in keys:
        if static and key not in env:
            raise UsageError(f"{key} is not set. Set both {' and '.join(keys)}, or neither to use a profile.")
    chain = CredentialChain(
        profile=env.get("AWS_PROFILE"),
        config_file=optional_path(env, "AWS_CONFIG_FILE"),
        credentials_file=optional_path(env, "AWS_SHARED_CREDENTIALS_FILE"),
        instance_metadata=env.get("AWS_EC2_METADATA_DISABLED", "").lower() != "true",
    )
    profile = _profile_settings(chain)
    if static:
        # The region of a profile goes with that profile's keys.
        profile.pop("AWS_DEFAULT_REGION", None)
    given = {**profile, **env}
    endpoint = http_url(env, "AWS_ENDPOINT_URL") or http_url(given, "AWS_ENDPOINT_URL_S3")
    return S3Location(
        bucket=bucket,
        prefix=prefix,
        endpoint=endpoint.rstrip("/") if endpoint else None,
        region=given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION", "us-east-1"),
        access_key=env.get(keys[0], ""),
        secret_key=env.get(keys[1], ""),
        session_token=env.get("AWS_SESSION_TOKEN") if static else None,
        chain=chain,
        ca_bundle=None if endpoint and endpoint.lower().startswith("http:") else _ca_bundle(given),
    )


def _profile_settings(chain: CredentialChain) -> dict[str, str]:
    """The profile's endpoint, region and CA bundle, by the names of the variables that override them."""
    # Unlike Path's, this expanduser does not fail for a user who has no home.
    usual = Path(os.path.expanduser("~/.aws/config"))  # noqa: PTH111
    if not chain.profile and not (chain.config_file or usual).is_file():
        return {}
    # botocore is slow to import.
    from elt.storage.credentials import aws_session, credential_errors

    with credential_errors():
        session = aws_session(chain)
        profile = session.get_scoped_config()
        services = session.full_config.get("services", {}).get(profile.get("services"), {})
    found = {
        "AWS_ENDPOINT_URL_S3": services.get("s3", {}).get("endpoint_url") or profile.get("endpoint_url"),
        "AWS_DEFAULT_REGION": profile.get("region"),
        "AWS_CA_BUNDLE": profile.get("ca_bundle"),
    }
    return {name: value for name, value in found.items() if value}


def _ca_bundle(env: Mapping[str, str]) -> Path | None:
    for name in ("AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE"):
        if path := optional_path(env, name):
            if not path.is_file():
                raise UsageError(f"{name}={env[name]} is not a file. Name a file of PEM certificates.")
            return path
    return None
