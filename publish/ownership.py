"""Ties the files under `lake/` to the one catalog that lists them.

DuckLake deletes every file that its catalog does not know. So a catalog that is not the lake's, such as the
empty one of another home, must neither publish into the folder nor clean it up.
"""

from typing import TYPE_CHECKING, Annotated

from elt.errors import UsageError
from elt.storage import records
from elt.storage.records import Schema, stored_as
from elt.storage.store import Store
from publish.lake import Lake

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_KEY = "control/lake.json"


class _Owner(Schema):
    """The catalog that last wrote to the lake, and its newest snapshot at that time."""

    is_rebuildable = True

    catalog_id: Annotated[str, stored_as("catalog_id")]
    version: Annotated[int, stored_as("version")]
    version_time: Annotated[str, stored_as("version_time")]


class WrongCatalogError(UsageError):
    """The files under `lake/` belong to another catalog."""


def claim(con: "DuckDBPyConnection", lake: Lake, store: Store, take_over: bool = False) -> None:
    """Before a write: refuse another catalog's files unless told to `take_over`, and record the owner."""
    if not take_over:
        check_catalog(con, lake, store)
    note_owner(con, store)


def note_owner(con: "DuckDBPyConnection", store: Store) -> None:
    version, time = max(_snapshots(con).items())
    records.save(store, _KEY, _Owner(catalog_id=_catalog_id(con), version=version, version_time=time))


def check_catalog(con: "DuckDBPyConnection", lake: Lake, store: Store) -> None:
    owner = records.load(store, _KEY, _Owner)
    if owner.catalog_id == _catalog_id(con) if owner else _has_files(con):
        return
    if any(key.endswith(".parquet") for key in store.tags("lake")):
        raise wrong_catalog(lake)


def check_last_writer(con: "DuckDBPyConnection", lake: Lake, store: Store) -> None:
    """Before a clean-up. An older copy of the right catalog would take the newer files for strays."""
    check_catalog(con, lake, store)
    owner, snapshots = records.load(store, _KEY, _Owner), _snapshots(con)
    if owner and owner.catalog_id == _catalog_id(con):
        expired = owner.version not in snapshots and owner.version < max(snapshots)
        if not expired and snapshots.get(owner.version) != owner.version_time:
            raise WrongCatalogError(
                f"The catalog at {lake.catalog} is an older copy of the one that last wrote to "
                f"{lake.data_path}. Nothing was changed. Correct LAKEHOUSE_CATALOG_URL or LAKEHOUSE_HOME. "
                "If you restored the catalog on purpose, run `lakehouse run` first."
            )


def wrong_catalog(lake: Lake) -> WrongCatalogError:
    return WrongCatalogError(
        f"The files in {lake.data_path} belong to another catalog than the one at {lake.catalog}. "
        "The lake was not changed. Correct LAKEHOUSE_CATALOG_URL or LAKEHOUSE_HOME. If the lake's own "
        "catalog is lost, run `lakehouse rebuild`."
    )


def _catalog_id(con: "DuckDBPyConnection") -> str:
    """DuckLake makes a random id for the `main` schema when it creates a catalog."""
    query = (
        "select schema_uuid::text from __ducklake_metadata_lake.ducklake_schema order by schema_id limit 1"
    )
    return str(con.execute(query).fetchall()[0][0])


def _snapshots(con: "DuckDBPyConnection") -> dict[int, str]:
    return dict(
        con.execute("select snapshot_id, snapshot_time::text from ducklake_snapshots('lake')").fetchall()
    )


def _has_files(con: "DuckDBPyConnection") -> bool:
    return bool(con.execute("from ducklake_table_info('lake') where file_count > 0").fetchall())
