"""The S3 key that reads lake/ and nothing else."""

import hashlib
import json
import subprocess
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from botocore.exceptions import BotoCoreError, ClientError

from elt.errors import LakehouseError, TransientError, UsageError, first_line
from elt.storage.s3 import s3_client
from elt.storage.store import S3Location

_UNKNOWN_KEY = ("InvalidAccessKeyId", "SignatureDoesNotMatch")


def policy(storage: S3Location) -> dict[str, object]:
    """DuckLake has its files' names from the catalog, so the key need not even list them."""
    resource = f"arn:aws:s3:::{storage.bucket}/{storage.key('lake/*')}"
    statement = {"Effect": "Allow", "Action": ["s3:GetObject"], "Resource": [resource]}
    return {"Version": "2012-10-17", "Statement": [statement]}


def create_key(mc: Path, admin: S3Location, reader: S3Location, timeout: float) -> None:
    """Create the MinIO user, or give it its present secret, and attach the policy."""
    if admin.endpoint is None:
        raise UsageError(
            "--create-key works with MinIO only. On Amazon, make a key with this policy and leave the "
            f"option out: {json.dumps(policy(reader))}"
        )
    # One policy for each lake, since several may share a server.
    name = "lake-reader-" + hashlib.sha256(f"{reader.bucket}/{reader.prefix}".encode()).hexdigest()[:12]
    alias = {"url": admin.endpoint, "accessKey": admin.access_key, "secretKey": admin.secret_key}
    # Secrets go in a private file and on standard input: any user of the host can read a command line.
    with TemporaryDirectory(prefix="lakehouse-") as folder:
        config = {"version": "10", "aliases": {"lake": alias | {"api": "S3v4", "path": "on"}}}
        Path(folder, "config.json").write_text(json.dumps(config), "ascii")
        Path(folder, "policy.json").write_text(json.dumps(policy(reader)), "ascii")

        def run(*args: str, typed: str = "") -> None:
            _mc([str(mc), "--config-dir", folder, "--json", "admin", *args], folder, typed, timeout)

        run("policy", "create", "lake", name, "policy.json")
        run("user", "add", "lake", typed=f"{reader.access_key}\n{reader.secret_key}\n")
        run("policy", "attach", "lake", name, f"--user={reader.access_key}")


def check_key(reader: S3Location, timeout: float) -> None:
    """Raise if the key is unknown, or may write to the lake or look beyond it. No probe changes anything."""
    client, bucket = s3_client(reader, timeout), reader.bucket
    inside, outside = reader.key("lake/no-such-file"), reader.key("raw/no-such-file")
    # The checksum is not the body's, so a key that may write gets as far as that error.
    wrong = b64encode(bytes(16)).decode()
    probes: dict[str, Callable[[], object]] = {
        "write to the lake": lambda: client.put_object(
            Bucket=bucket, Key=inside, Body=b"-", ContentMD5=wrong
        ),
        "write to the archive": lambda: client.put_object(
            Bucket=bucket, Key=outside, Body=b"-", ContentMD5=wrong
        ),
        "delete from the lake": lambda: client.delete_object(Bucket=bucket, Key=inside),
        "read the archive": lambda: client.get_object(Bucket=bucket, Key=outside),
    }
    for power, probe in probes.items():
        answer = _answer(probe)
        if answer in _UNKNOWN_KEY:
            raise UsageError(
                f"The storage does not know the key {reader.access_key} with this secret. Correct "
                "LAKEHOUSE_METABASE_S3_SECRET_KEY, or run again with --create-key."
            )
        if answer in ("OK", "BadDigest", "NoSuchKey"):
            raise UsageError(
                f"The key {reader.access_key} can {power}, so Metabase is not given it. Name a new key in "
                "LAKEHOUSE_METABASE_S3_ACCESS_KEY, and run again with --create-key."
            )
        if answer != "AccessDenied":
            raise TransientError(f"The storage answered {answer} to Metabase's key. Check it, and run again.")


def _answer(probe: Callable[[], object]) -> str:
    try:
        probe()
    except ClientError as error:
        return error.response["Error"]["Code"]
    except BotoCoreError as error:
        raise TransientError(f"The storage cannot be reached: {first_line(error)}. Run again.") from error
    return "OK"


def _mc(command: list[str], folder: str, typed: str, timeout: float) -> None:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            input=typed,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TransientError(
            f"MinIO did not answer mc within {timeout:g} s. Check it, and run again."
        ) from None
    # Older releases call it an error to attach a policy that is attached.
    if done.returncode and "PolicyChangeAlreadyApplied" not in done.stdout:
        try:
            cause = json.loads(done.stdout)["error"]["cause"]["message"]
        except (ValueError, KeyError):
            cause = first_line(done.stderr or done.stdout)
        raise LakehouseError(
            f"MinIO did not create Metabase's key: {cause.rstrip('.')}. It takes MinIO's administrator "
            "(LAKEHOUSE_METABASE_S3_ADMIN_ACCESS_KEY), and a secret of 8 to 40 characters."
        )
