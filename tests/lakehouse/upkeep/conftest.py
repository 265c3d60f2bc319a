from tests.support.backup import backup, saved  # noqa: F401
