"""A throw-away MinIO on a free loopback port. Its data goes when it is closed."""

import http.client
import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Self

import boto3
from botocore.config import Config

from lakehouse.local import process
from lakehouse.local.process import HOST

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


class Minio:
    """Use it as a context manager. In between, `stop` and `start` keep the port and the data."""

    region = "us-east-1"

    def __init__(self, port: int | None = None) -> None:
        self.program = process.find_program("minio")
        self.port = port or process.free_port()
        self.endpoint = f"http://{HOST}:{self.port}"
        self.access_key = "lakehouse"
        self.secret_key = secrets.token_hex(16)
        self._server: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._home = Path(tempfile.mkdtemp(prefix="lakehouse-minio-"))
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self._home, ignore_errors=True)

    def start(self) -> None:
        if self._server is not None:
            return
        log = self._home / "server.log"
        environment = {
            "PATH": os.defpath,
            "HOME": str(self._home),
            "MINIO_ROOT_USER": self.access_key,
            "MINIO_ROOT_PASSWORD": self.secret_key,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            # Throw-away data needs neither O_DIRECT's wait for the disk nor a drive of its own.
            "MINIO_API_ODIRECT": "off",
            "MINIO_CI_CD": "on",
        }
        with log.open("ab") as output:
            self._server = subprocess.Popen(
                [self.program, "server", "--quiet", "--address", f"{HOST}:{self.port}", self._home / "data"],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        process.wait_until_ready("MinIO", self._server, self._answers, log)

    def stop(self) -> None:
        if self._server is not None:
            process.stop(self._server)
            self._server = None

    @property
    def env(self) -> dict[str, str]:
        """The standard AWS settings that lead to this server."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_REGION": self.region,
        }

    def client(self) -> "S3Client":
        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
            region_name=self.region,
            config=Config(proxies={}, s3={"addressing_style": "path"}),
        )

    def create_bucket(self, name: str | None = None) -> str:
        name = name or f"bucket-{secrets.token_hex(6)}"
        self.client().create_bucket(Bucket=name)
        return name

    def _answers(self) -> bool:
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=2)) as connection:
            try:
                connection.request("GET", "/minio/health/cluster")
                return connection.getresponse().status == 200
            except (OSError, http.client.HTTPException):
                return False
