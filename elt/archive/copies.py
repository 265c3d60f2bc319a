"""Small objects that a run has read and verified, kept in memory so that the transform need not ask S3 again.

A copy is found by its checksum, so it cannot be out of date. The gate never takes one: it checks the storage.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

# A larger object costs its transfer rather than its request.
MAX_OBJECT_BYTES = 128 << 10
MAX_TOTAL_BYTES = 64 << 20


@dataclass
class _Copies:
    by_checksum: dict[str, bytes] = field(default_factory=dict)
    total_bytes: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


_current: ContextVar[_Copies | None] = ContextVar("copies", default=None)


@contextmanager
def keeping_copies() -> Iterator[None]:
    """Outside of this, nothing is kept and nothing is found."""
    token = _current.set(_Copies())
    try:
        yield
    finally:
        _current.reset(token)


def keep(sha256: str, path: Path) -> None:
    """The caller has verified the file. Once the memory is used up, later files are not kept."""
    if (copies := _current.get()) is None or (size := path.stat().st_size) > MAX_OBJECT_BYTES:
        return
    with copies.lock:
        if sha256 not in copies.by_checksum and copies.total_bytes + size <= MAX_TOTAL_BYTES:
            copies.by_checksum[sha256] = path.read_bytes()
            copies.total_bytes += size


def find(sha256: str) -> bytes | None:
    copies = _current.get()
    return copies.by_checksum.get(sha256) if copies else None
