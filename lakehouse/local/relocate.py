"""Copies an installation out of a private folder, such as /root, so that another user can run it."""

import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path


def relocate(prefix: Path, copy: Path, programs: Iterable[str]) -> None:
    """Copy the prefix, and make the named programs look for their files in the copy."""
    for part in ("bin", "lib", "share"):
        shutil.copytree(prefix / part, copy / part, symlinks=True, copy_function=_link_or_copy)
    # The parts have the original's modes, but their parent has the umask's.
    copy.chmod(0o755)
    for name in programs:
        program = copy / "bin" / name
        content = replace_prefix(program.read_bytes(), os.fsencode(prefix), os.fsencode(copy))
        # It may be a hard link to the original, which must stay as it is.
        program.unlink()
        program.write_bytes(content)
        program.chmod(0o755)


def replace_prefix(program: bytes, old: bytes, new: bytes) -> bytes:
    """conda writes its prefix into programs and pads each such string with NULs. Do the same again."""

    def replace(found: re.Match[bytes]) -> bytes:
        text = found[0].rstrip(b"\0").replace(old, new)
        return text.ljust(len(found[0]), b"\0") if len(text) < len(found[0]) else found[0]

    return re.sub(re.escape(old) + rb"[^\0]*\0+", replace, program)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
