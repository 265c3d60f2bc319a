"""The offload: reads the days of all tables, those nearest to expiry first."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from datetime import datetime

from elt import clock, days
from elt.archive.objects import Archive
from elt.archive.odd_rows import list_files
from elt.archive.origin import first_days
from elt.errors import LakehouseError
from elt.offload.batches import take_all
from elt.offload.job import OffloadResult, Scope, TableJob
from elt.offload.sync import ExtraSession
from elt.postgres import Session
from elt.source.extent import SKEW
from elt.source.failures import isolated
from elt.source.reader import TableReader, replayed_until
from elt.source.schema import inspect
from elt.specs import SPECS, TableSpec
from elt.storage.overlap import side_by_side

__all__ = ["OffloadResult", "Scope", "offload"]


def offload(
    archive: Archive,
    session: Session,
    scope: Scope,
    result: OffloadResult,
    specs: Sequence[TableSpec] = SPECS,
    progress: Callable[[int, int], None] = lambda done, total: None,
    extra_session: ExtraSession = nullcontext,
) -> None:
    """One table's or day's failure does not keep the others from being saved. It is raised at the end."""
    tables, since = inspect(session), first_days(archive.store)
    readers = {spec.name: TableReader(session, tables[spec.name], since, archive) for spec in specs}
    seen_until, odd_files = _seen_until(session, readers.values(), result), list_files(archive.store)
    jobs: dict[str, TableJob] = {}

    def start(name: str) -> None:
        jobs[name] = TableJob(archive, readers[name], tables[name], scope, scratch, seen_until, odd_files)

    def sound() -> list[str]:
        return [name for name in readers if name not in result.failed]

    with archive.scratch() as scratch:
        try:
            _for_tables(archive, sound(), start, result)
            for name in sound():
                with isolated(name, result.failed):
                    jobs[name].plan()
            _for_tables(archive, sound(), lambda name: jobs[name].record_plan(), result)
            take_all(archive, [jobs[name] for name in sound()], result, progress, extra_session)
        finally:
            # These events are already recorded, so no later run would report them.
            result.notices += [notice for name in readers if name in jobs for notice in jobs[name].notices()]
    _for_tables(archive, [name for name in readers if name in jobs], lambda name: jobs[name].finish(), result)
    if result.failed:
        raise next(iter(result.failed.values()))


def _seen_until(session: Session, readers: Iterable[TableReader], result: OffloadResult) -> datetime:
    """How far the source's own history reaches. A paused standby or a stale copy is behind our clock."""
    replayed, newest = replayed_until(session), [datetime.min]
    for reader in readers:
        with isolated(reader.spec.name, result.failed):
            newest += [reader.extent.newest or datetime.min, *map(days.start_of, reader.day_digests)]
    return min(replayed, max(moment for moment in newest if moment <= clock.now() + SKEW))


def _for_tables(
    archive: Archive, names: Sequence[str], work: Callable[[str], None], result: OffloadResult
) -> None:
    """Work that asks only the storage. Failures are noted in the order of the tables."""

    def attempt(name: str) -> dict[str, LakehouseError]:
        failed: dict[str, LakehouseError] = {}
        with isolated(name, failed):
            work(name)
        return failed

    for failed in side_by_side(archive.store, attempt, names):
        for name, error in failed.items():
            result.failed.setdefault(name, error)
