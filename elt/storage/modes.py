"""File modes: what we create holds query texts, so other users may not read it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

OTHERS = 0o007

# The umask belongs to the whole process, so the first block to start sets it and the last to end resets it.
_lock = threading.Lock()
_open_blocks = 0
_umask_before = 0


@contextmanager
def closed_to_others() -> Iterator[None]:
    """Files made in the block, by any library or child process, get no permission for other users.

    The group keeps what the umask gave it. Every entry point wraps its work in this.
    """
    global _open_blocks, _umask_before
    with _lock:
        if not _open_blocks:
            # The umask can be read only by setting it.
            _umask_before = os.umask(0o077)
            os.umask(_umask_before | OTHERS)
        _open_blocks += 1
    try:
        yield
    finally:
        with _lock:
            _open_blocks -= 1
            if not _open_blocks:
                os.umask(_umask_before)
