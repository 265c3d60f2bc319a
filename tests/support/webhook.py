"""A loopback stand-in for Slack and Discord. It refuses what either of them would."""

import json
import secrets
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


@dataclass(frozen=True)
class Reply:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    delay: float = 0


class Webhook:
    """`with Webhook() as hook:` gives `hook.url`, and in `hook.messages` the text of each message taken.

    `payloads` has the same messages whole. `replies` are given, one a request, before it takes any.
    """

    def __init__(self, *replies: Reply) -> None:
        self.replies = deque(replies)
        self.payloads: list[dict[str, Any]] = []
        self.request_times: list[float] = []
        self.path = f"/services/{secrets.token_hex(12)}"

    @property
    def messages(self) -> list[str]:
        return [payload["content"] for payload in self.payloads]

    def __enter__(self) -> Self:
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                reply = hook._answer(self.path, self.headers.get_content_type(), body)
                time.sleep(reply.delay)
                self.send_response(reply.status)
                for name, value in {**reply.headers, "Content-Length": str(len(reply.body))}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.path}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path: str, content_type: str, body: bytes) -> Reply:
        self.request_times.append(time.monotonic())
        if path != self.path:
            return Reply(404, body=b"no_service")
        if self.replies:
            return self.replies.popleft()
        payload = json.loads(body) if content_type == "application/json" else {}
        if not payload.get("text") or not 0 < len(payload.get("content", "").encode("utf-16-le")) <= 4000:
            return Reply(400, body=b"invalid_payload")
        self.payloads.append(payload)
        return Reply(200, body=b"ok")
