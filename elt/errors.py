"""Errors by type: the exit status and the retry policy both follow from the class."""


class LakehouseError(Exception):
    """A failure that trying again will not fix. The message names the cause and the remedy."""

    exit_code = 1


class TransientError(LakehouseError):
    """A server was unreachable, slow or full. The same call may succeed later."""


class StatementTimeoutError(TransientError):
    """The server cancelled one statement, as when it waits for a lock. The connection still works."""


class UsageError(LakehouseError):
    """A bad argument or setting."""

    exit_code = 64


class RefusedError(LakehouseError):
    """The gate refused a day, or `verify` found a mismatch."""

    exit_code = 2


class BuildError(LakehouseError):
    """dbt stopped on a broken contract, a failed test or bad SQL."""


class FormatError(LakehouseError):
    """Stored data is in a format newer than this release reads."""


KINDS = {"transient": TransientError, "format": FormatError}


def tells_of_a_full_disk(text: str) -> bool:
    """Libraries wrap the system's message in their own error types."""
    signs = ("No space left on device", "Disk quota exceeded", "disk is full", "File too large")
    return any(sign in text for sign in signs)


def first_line(error: BaseException | str) -> str:
    """The headline of a library's many-line message."""
    lines = str(error).strip().splitlines()
    return lines[0].strip() if lines else type(error).__name__


def kind_of(error: BaseException) -> str:
    """The part of an error's type that the failure policy needs, as a word that can cross processes."""
    return next((word for word, kind in KINDS.items() if isinstance(error, kind)), "")
