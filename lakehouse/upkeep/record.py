"""Who did something by hand and why, as the control records keep them."""

import getpass
import os

from elt.errors import UsageError
from lakehouse.redaction import redact


def recorded_reason(reason: str) -> str:
    if not reason.strip():
        raise UsageError("--reason is empty. Say why, for the record.")
    return redact(reason.strip()).encode(errors="replace").decode()


def operator_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"uid {os.getuid()}"
