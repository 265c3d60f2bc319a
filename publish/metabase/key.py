"""The S3 key that reads lake/ and nothing else."""

import hashlib
import json
import shutil
import subprocess
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from botocore.exceptions import BotoCoreError, ClientError

from elt.errors import LakehouseError, TransientError, UsageError, first_line
from elt.storage.credentials import current_keys
from elt.storage.s3 import s3_client
from elt.storage.store import S3Location

_UNKNOWN_KEY = ("InvalidAccessKeyId", "SignatureDoesNotMatch")


def policy(storage: S3Location) -> dict[str, object]:
    """The key's policy. It may not list objects, since DuckLake reads the file names from its catalog."""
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
    keys = current_keys(admin)
    alias = {"url": admin.endpoint, "accessKey": keys.access_key, "secretKey": keys.secret_key}
    if keys.token:
        alias["sessionToken"] = keys.token
    # Secrets go in a private file and on standard input: any user of the host can read a command line.
    with TemporaryDirectory(prefix="lakehouse-") as folder:
        config = {"version": "10", "aliases": {"lake": alias | {"api": "S3v4", "path": "on"}}}
        Path(folder, "config.json").write_text(json.dumps(config), "ascii")
        Path(folder, "policy.json").write_text(json.dumps(policy(reader)), "ascii")
        if admin.ca_bundle:
            Path(folder, "certs", "CAs").mkdir(parents=True)
            shutil.copyfile(admin.ca_bundle, Path(folder, "certs", "CAs", "storage.crt"))

        def run(*args: str, typed: str = "") -> None:
            _mc([str(mc), "--config-dir", folder, "--json", "admin", *args], folder, typed, timeout)

        run("policy", "create", "lake", name, "policy.json")
        run("user", "add", "lake", typed=f"{reader.access_key}\n{reader.secret_key}\n")
        run("policy", "attach", "lake", name, f"--user={reader.access_key}")


def check_key(reader: S3Location, timeout: float, pipeline: S3Location | None = None) -> None:
    """Raise if the key is unknown, may write, may read beyond the lake, or cannot read it.

    No probe changes anything. Amazon answers 403 for a missing object whatever the key may read, so reading
    is tried on real objects, which are found with the `pipeline`'s key.
    """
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
    }

    def read(key: str) -> None:
        client.get_object(Bucket=bucket, Key=key)["Body"].close()

    objects = _one_object_per_folder(pipeline, timeout) if pipeline else {}
    in_lake = objects.pop("lake", None)
    # Without the pipeline's key, the instance list is the one object whose name is known.
    objects.setdefault("raw", reader.key("raw/database_instance/part-000.parquet"))
    for folder, key in objects.items():
        probes["read the archive" if folder == "raw" else f"read {folder}/"] = partial(read, key)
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
    if in_lake and _answer(partial(read, in_lake)) == "AccessDenied":
        raise UsageError(
            f"The key {reader.access_key} cannot read the lake. Run again with --create-key, or give it "
            f"this policy: {json.dumps(policy(reader))}"
        )


def _one_object_per_folder(storage: S3Location, timeout: float) -> dict[str, str]:
    """The key of an object in each of our folders that has one, by the folder's name."""
    list_objects = partial(s3_client(storage, timeout).list_objects_v2, Bucket=storage.bucket)
    try:
        return {
            folder: item["Key"]
            for folder in ("lake", "raw", "control", "derived")
            for item in list_objects(Prefix=storage.key(f"{folder}/"), MaxKeys=1).get("Contents", [])
        }
    except (BotoCoreError, ClientError) as error:
        raise TransientError(
            f"The storage cannot be listed: {first_line(error)}. Run `lakehouse doctor`."
        ) from error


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
