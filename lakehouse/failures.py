"""Converts any exception to a LakehouseError, so that it has a message, an exit status and a retry policy."""

from elt.errors import LakehouseError, TransientError, first_line, tells_of_a_full_disk


def classify(error: BaseException) -> LakehouseError:
    if isinstance(error, LakehouseError):
        return error
    if tells_of_a_full_disk(str(error)):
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
