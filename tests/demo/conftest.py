import pytest

from lakehouse.demo import simulate


@pytest.fixture
def short_history(monkeypatch):
    """Nine days of the fleet: enough to outlive a purge, for the tests that do not need its stories."""
    for table, (rows, _) in simulate.TABLES.items():
        monkeypatch.setitem(simulate.TABLES, table, (rows, 9))
