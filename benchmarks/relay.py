"""A loopback relay in front of MinIO that notes every request, DuckDB's as well as ours, and can delay it."""

import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from lakehouse.local.minio import Minio
from lakehouse.local.process import HOST

_REQUEST = re.compile(rb"([A-Z]+ /\S*) HTTP/1\.1\r\n")


class _Server(ThreadingTCPServer):
    daemon_threads = True
    # With the default of 5, connections that are opened together would wait a second to be tried again.
    request_queue_size = 128


@contextmanager
def relayed(
    minio: Minio, delay: float = 0, hold: Callable[[str], None] = lambda request: None
) -> Iterator[tuple[str, list[str]]]:
    """The endpoint to use, and the method and path of each request made to it.

    Each request waits for `delay` seconds, and then until `hold` returns.
    """
    requests: list[str] = []

    def pump(source: socket.socket, target: socket.socket) -> None:
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if found := _REQUEST.match(data):
                    requests.append(request := found[1].decode())
                    time.sleep(delay)
                    hold(request)
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Handler(BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection((HOST, minio.port)) as upstream:
                threading.Thread(target=pump, args=(self.request, upstream), daemon=True).start()
                pump(upstream, self.request)

    with _Server((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_address[1]}", requests
        finally:
            server.shutdown()
