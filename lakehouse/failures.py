"""Any exception as one of ours, so that it has a short message, an exit status and a retry policy."""

import errno

from elt.errors import LakehouseError, TransientError, first_line

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FULL_IN_WORDS = ("No space left on device", "Disk quota exceeded", "disk is full", "File too large")


def classify(error: BaseException) -> LakehouseError:
    if isinstance(error, LakehouseError):
        return error
    if getattr(error, "errno", None) in _FULL or any(words in str(error) for words in _FULL_IN_WORDS):
        return TransientError(
            f"The disk is full: {first_line(error)}. Nothing archived is lost: free some space and run again."
        )
    if isinstance(error, OSError):
        return LakehouseError(
            f"A file could not be used: {first_line(error)}. Check its path and permissions."
        )
    return LakehouseError(
        f"Unexpected {type(error).__name__}: {first_line(error)}. Run with --debug for the traceback."
    )
