"""Archives DBTower's observations before they expire, and turns years of them into answers for DBAs.

    import lakehouse

    lakehouse.run()
    with lakehouse.connect() as con:
        print(con.sql("select * from mart_findings"))

The names in `__all__` are the Python API, which docs/python.md describes. Submodules are internal.
"""

# Importing `elt` also installs the hook that serves the module names of earlier releases.
from elt.errors import BuildError, FormatError, LakehouseError, RefusedError, TransientError, UsageError
from lakehouse.api import RunResult, connect, run

__all__ = [
    "BuildError",
    "FormatError",
    "LakehouseError",
    "RefusedError",
    "RunResult",
    "TransientError",
    "UsageError",
    "connect",
    "run",
]
