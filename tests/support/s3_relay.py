"""A loopback relay to the tests' MinIO. It adds TLS, or a way in which another S3 is known to differ."""

import ssl
import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

import trustme

from lakehouse.local.minio import Minio
from lakehouse.local.process import HOST


class S3Relay:
    """`with S3Relay(minio) as relay:` gives `endpoint`.

    `authority` signs its certificate, and turns on TLS.
    `quoted_etags=False` answers 412 to a quoted If-Match, as Ceph and Spaces are reported to.
    `bare_etags=False` ignores an If-Match that is not quoted.
    `hides_missing` answers 403 for a missing object, as Amazon does to a key that may not list the bucket.
    """

    def __init__(
        self,
        minio: Minio,
        authority: trustme.CA | None = None,
        *,
        quoted_etags: bool = True,
        bare_etags: bool = True,
        hides_missing: bool = False,
    ) -> None:
        # The If-Match of every write that had one.
        self.conditions: list[str] = []
        relay = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def forward(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                if self.command == "PUT" and (condition := self.headers["If-Match"]):
                    relay.conditions.append(condition)
                    if condition.startswith('"') and not quoted_etags:
                        return self.refuse(412, "PreconditionFailed")
                    if not condition.startswith('"') and not bare_etags:
                        self.send_response(200)
                        self.send_header("ETag", '"overwritten"')
                        self.send_header("Content-Length", "0")
                        return self.end_headers()
                with closing(HTTPConnection(HOST, minio.port)) as upstream:
                    # The Host header is passed on, so the signature still holds.
                    upstream.request(self.command, self.path, body, dict(self.headers))
                    response = upstream.getresponse()
                    content = response.read()
                if hides_missing and b"<Code>NoSuchKey" in content:
                    return self.refuse(403, "AccessDenied")
                headers = {k: v for k, v in response.getheaders() if k.lower() != "transfer-encoding"}
                self.reply(response.status, {"Content-Length": str(len(content))} | headers, content)

            do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

            def refuse(self, status: int, code: str) -> None:
                content = f"<Error><Code>{code}</Code></Error>".encode()
                self.reply(status, {"Content-Length": str(len(content))}, content)

            def reply(self, status: int, headers: dict[str, str], content: bytes) -> None:
                self.send_response_only(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, format: str, *args: object) -> None:
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert(HOST).configure_cert(context)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.endpoint = f"{'https' if authority else 'http'}://{HOST}:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
