"""Reads `.env` however an editor saved it."""

import codecs
import io
import re
from pathlib import Path

from dotenv.parser import parse_stream

from elt.errors import UsageError

_ONLY_A_COMMENT = re.compile(r"[^=]*=[ \t]+#")
_NAMES_THE_STORAGE = re.compile(r"STORAGE|HOME|AWS_", re.IGNORECASE)


def decode(content: bytes) -> str:
    """UTF-8 with or without a BOM, or UTF-16 as Windows saves it, with any line ending."""
    utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        text = None
    # UTF-16 without its mark is valid UTF-8, full of NULs.
    if text is None or "\0" in text:
        raise ValueError("it is not UTF-8 text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"Cannot read {path}: {error}") from None


def read_env_file(path: Path, problems: dict[str, str] | None = None) -> dict[str, str]:
    """Values are literal: `$` expands nothing, since passwords hold it.

    Given `problems`, a bad line is listed there under the names in it, unless it concerns the storage.
    """
    if not path.is_file():
        return {}
    values: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(read_text(path))):
        text = binding.original.string
        if binding.error or (binding.key and binding.value is None):
            line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            # The line itself may hold a password.
            problem = f"Line {line} of {path} is not NAME=value. Check its quotes and its '='."
            if problems is None or _NAMES_THE_STORAGE.search(text):
                raise UsageError(problem)
            problems |= dict.fromkeys(re.findall(r"LAKEHOUSE_\w+", text) or [f"line {line}"], problem)
        elif binding.key:
            values[binding.key] = "" if _ONLY_A_COMMENT.match(text) else binding.value or ""
    return values
