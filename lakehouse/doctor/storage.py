"""The storage and the lake."""

import secrets
from collections.abc import Iterator

from elt.archive.index import read_index
from elt.specs import DATED
from elt.storage.store import ConflictError, Store, url
from lakehouse.config.settings import Settings
from lakehouse.doctor.diagnosis import Diagnosis, Status
from publish.lake import NOTHING_PUBLISHED, connect
from publish.maintenance_guard import check_layout
from publish.ownership import check_last_writer

# The store has no delete, so every probe reuses one object.
_PROBE = "control/doctor.probe"


def check_storage(settings: Settings) -> Iterator[Diagnosis]:
    store = settings.store
    ignored = _ignored_conditions(store)
    if _PROBE not in store.tags("control", after=_PROBE[:-1]):
        yield Diagnosis(Status.FAIL, "storage", "An object that was just written is not listed.")
        return
    yield Diagnosis(Status.OK, "storage", f"{url(settings.storage)} can be listed, read and written")
    if ignored:
        risk = "so two runs could lose each other's rows. Use Amazon S3, a current MinIO, or a directory."
        yield Diagnosis(Status.FAIL, "storage", f"It ignores {' and '.join(ignored)} on a write, {risk}")
    else:
        yield Diagnosis(Status.OK, "storage", "it honours conditional writes")
    archived = {
        day
        for spec in DATED
        if (index := read_index(store, spec))
        for day, each in index.days.items()
        if each.rows
    }
    yield Diagnosis(
        Status.OK, "storage", f"days archived, in a format that this release reads: {len(archived)}"
    )
    check_layout(settings.lake, store)
    yield Diagnosis(Status.OK, "storage", "maintenance cannot reach the archive")


def check_lake(settings: Settings) -> Iterator[Diagnosis]:
    try:
        with connect(settings.lake) as con:
            check_last_writer(con, settings.lake, settings.store)
            [(version,)] = con.execute("from current_snapshot()").fetchall()
            tables = con.execute("select table_name from ducklake_table_info('lake') where file_count > 0")
            # Only reading a row shows that DuckDB, too, reaches the storage.
            for (table,) in tables.fetchall()[:1]:
                con.table(table).limit(1).fetchall()
    except Exception as error:
        if str(error) != NOTHING_PUBLISHED:
            raise
        yield Diagnosis(Status.OK, "lake", "nothing has been published yet")
    else:
        yield Diagnosis(Status.OK, "lake", f"lake version {version} can be read")


def _ignored_conditions(store: Store) -> list[str]:
    stored = store.read(_PROBE)
    stale = stored[1] if stored else store.write(_PROBE, secrets.token_bytes(16), None)
    store.write(_PROBE, secrets.token_bytes(16), stale)
    ignored = []
    for header, replacing in (("If-Match", stale), ("If-None-Match", None)):
        try:
            store.write(_PROBE, secrets.token_bytes(16), replacing)
        except ConflictError:
            continue
        ignored.append(header)
    return ignored
