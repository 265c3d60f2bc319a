"""Files that are written for people, such as the report."""

import shutil
from pathlib import Path
from uuid import uuid4


def write_whole(path: Path, content: bytes) -> None:
    """A reader sees the earlier file or the new one, and a failure leaves the earlier one as it was."""
    if path.exists() and not path.is_file():
        # A pipe or a device, such as /dev/stdout, must not be replaced.
        path.write_bytes(content)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
