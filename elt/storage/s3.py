"""The store on MinIO or any S3 that honours conditional writes."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, SSLError
from botocore.utils import determine_content_length
from urllib3.exceptions import HTTPError

from elt.errors import LakehouseError, TransientError, UsageError, first_line
from elt.postgres import CONNECT_TIMEOUT
from elt.storage.credentials import aws_session, credential_errors, current_keys, session_lock
from elt.storage.overlap import MAX_THREADS
from elt.storage.store import ConflictError, S3Location

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

# How long S3 may stay silent in one attempt. It bounds a pause, not a transfer.
SILENCE_SECONDS = 10
_SMALL_BYTES = 128 << 10


def s3_client(location: S3Location, timeout: float) -> "S3Client":
    config = Config(
        connect_timeout=CONNECT_TIMEOUT,
        read_timeout=min(timeout, SILENCE_SECONDS),
        # One for each thread that may be asking, with room for the threads that call `overlapped`.
        max_pool_connections=2 * MAX_THREADS,
        retries={"mode": "standard", "total_max_attempts": 2},
        s3={"addressing_style": "path" if location.endpoint else "auto"},
        # Not every S3 knows the newer checksum headers, and the manifests carry our own.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    # Use only the location's endpoint: one in the environment may belong to another storage.
    config = config.merge(Config(ignore_configured_endpoint_urls=True))  # type: ignore[call-arg]
    # This names the cause if the chain has no keys. The client takes them from the session, and renews them.
    current_keys(location)
    with session_lock, credential_errors():
        client = aws_session(location.chain, location.ca_bundle).create_client(
            "s3",
            endpoint_url=location.endpoint,
            region_name=location.region,
            aws_access_key_id=location.access_key or None,
            aws_secret_access_key=location.secret_key or None,
            aws_session_token=location.session_token,
            config=config,
        )
    client.meta.events.register("before-sign.s3.PutObject", _send_small_bodies_at_once)
    return cast("S3Client", client)


def _send_small_bodies_at_once(request: Any, **_: object) -> None:
    """botocore asks for leave to send each body, which doubles the round trips of a write."""
    if (determine_content_length(request.data) or 0) <= _SMALL_BYTES:
        del request.headers["Expect"]


class S3Store:
    remote = True

    def __init__(self, location: S3Location, timeout: float) -> None:
        self.location = location
        self.client = s3_client(location, timeout)
        self._quotes_etags = True

    def read(self, key: str) -> tuple[bytes, str] | None:
        with self._errors(key):
            response = self._get(key)
            return (response["Body"].read(), response["ETag"]) if response else None

    def fetch(self, key: str, destination: Path) -> str | None:
        with self._errors(key):
            response = self._get(key)
            if response is None:
                return None
            with destination.open("wb") as file:
                shutil.copyfileobj(response["Body"], file)
            return str(response["ETag"])

    def write(self, key: str, content: bytes | Path, replacing: str | None) -> str:
        with self._errors(key):
            if not replacing:
                return self._put(key, content, IfNoneMatch="*")
            bare = replacing.strip('"')
            if self._quotes_etags:
                try:
                    return self._put(key, content, IfMatch=replacing)
                except ClientError as error:
                    if bare == replacing or not self._refused_the_quotes(error, key, replacing):
                        raise
            etag = self._put(key, content, IfMatch=bare)
            self._quotes_etags = False
            return etag

    def tags(self, folder: str, after: str = "") -> dict[str, str]:
        return self._list(f"{folder}/", after)

    def all_keys(self) -> list[str]:
        return sorted(key for key in self._list("") if key and not key.endswith("/"))

    def remove(self, key: str) -> None:
        with self._errors(key, needs="list, read, write and delete"):
            self.client.delete_object(Bucket=self.location.bucket, Key=self.location.key(key))

    def _list(self, prefix: str, after: str = "") -> dict[str, str]:
        root = self.location.key("")
        start: dict[str, Any] = {"StartAfter": root + after} if after else {}
        with self._errors(prefix.rstrip("/")):
            pages = self.client.get_paginator("list_objects_v2").paginate(
                Bucket=self.location.bucket, Prefix=root + prefix, **start
            )
            return {
                item["Key"].removeprefix(root): item["ETag"]
                for page in pages
                for item in page.get("Contents", [])
            }

    def _put(self, key: str, content: bytes | Path, **condition: Any) -> str:
        with ExitStack() as stack:
            body = content if isinstance(content, bytes) else stack.enter_context(content.open("rb"))
            return self.client.put_object(
                Bucket=self.location.bucket, Key=self.location.key(key), Body=body, **condition
            )["ETag"]

    def _refused_the_quotes(self, error: ClientError, key: str, etag: str) -> bool:
        """Whether the ETag was right and still refused. Ceph and Spaces accept it only without quotes.

        The object is looked at first, because another server might ignore a bare ETag and overwrite it.
        """
        if error.response.get("Error", {}).get("Code") != "PreconditionFailed":
            return False
        if (stored := self._get(key)) is None:
            return False
        stored["Body"].close()
        return bool(stored["ETag"] == etag)

    def _get(self, key: str) -> Any:
        try:
            return self.client.get_object(Bucket=self.location.bucket, Key=self.location.key(key))
        except self.client.exceptions.NoSuchKey:
            return None

    @contextmanager
    def _errors(self, key: str, needs: str = "list, read and write") -> Iterator[None]:
        # Keys that are due are renewed here, so that a failure to renew them is reported as that.
        current_keys(self.location)
        try:
            yield
        except ClientError as error:
            raise _refusal(error, self.location, key, needs) from error
        except (BotoCoreError, HTTPError) as error:
            if isinstance(error, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise UsageError(
                    f"The S3 storage's certificate is not trusted: {first_line(error)}. "
                    "If a private authority signed it, name that authority's file in AWS_CA_BUNDLE."
                ) from error
            raise TransientError(
                f"The S3 storage did not answer: {first_line(error)}. "
                "Check that it is running, and AWS_ENDPOINT_URL."
            ) from error


def _refusal(error: ClientError, location: S3Location, key: str, needs: str) -> LakehouseError:
    code = error.response.get("Error", {}).get("Code", "")
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    if code in ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"):
        return ConflictError(f"Another run changed {key}. Run again.")
    if code == "NoSuchBucket":
        return UsageError(
            f"The bucket '{location.bucket}' does not exist. Create it, or correct LAKEHOUSE_STORAGE_URL."
        )
    if code in ("InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken"):
        given = (
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY" if location.access_key else "the profile or role"
        )
        return UsageError(f"The S3 storage rejected the key ({code}). Check {given}.")
    if status == 403:
        return UsageError(
            f"The S3 key may not use {key} in the bucket '{location.bucket}' ({code}). "
            f"Allow it to {needs} there."
        )
    if status == 507:
        return TransientError(f"The S3 storage is full ({code}). Free some space and run again.")
    kind = TransientError if status >= 500 or status in (408, 429) else LakehouseError
    return kind(f"The S3 storage failed on {key}: {first_line(error)}")
