"""The offload: reads the days of all tables, those nearest to expiry first."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import datetime

from elt import clock, days
from elt.archive.objects import Archive
from elt.archive.odd_rows import list_files
from elt.archive.origin import first_days
from elt.errors import StatementTimeoutError
from elt.offload.job import OffloadResult, Scope, TableJob
from elt.offload.sync import ExtraSession
from elt.postgres import Session
from elt.source.extent import SKEW
from elt.source.failures import isolated
from elt.source.reader import TableReader, replayed_until
from elt.source.schema import inspect
from elt.specs import SPECS, TableSpec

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
    readers = [TableReader(session, tables[spec.name], since, archive) for spec in specs]
    seen_until, odd_files = _seen_until(session, readers, result), list_files(archive.store)
    jobs: list[TableJob] = []
    with archive.scratch() as scratch:
        try:
            for reader in readers:
                if reader.spec.name not in result.failed:
                    with isolated(reader.spec.name, result.failed):
                        table = tables[reader.spec.name]
                        jobs.append(TableJob(archive, reader, table, scope, scratch, seen_until, odd_files))
                        jobs[-1].plan()
            _take_all(jobs, result, progress, extra_session)
        finally:
            # These events are already recorded, so no later run would report them.
            result.notices += [notice for job in jobs for notice in job.notices()]
    for job in jobs:
        with isolated(job.spec.name, result.failed):
            job.finish()
    if result.failed:
        raise next(iter(result.failed.values()))


def _seen_until(session: Session, readers: Sequence[TableReader], result: OffloadResult) -> datetime:
    """How far the source's own history reaches. A paused standby or a stale copy is behind our clock."""
    replayed, newest = replayed_until(session), [datetime.min]
    for reader in readers:
        with isolated(reader.spec.name, result.failed):
            newest += [reader.extent.newest or datetime.min, *map(days.start_of, reader.day_digests)]
    return min(replayed, max(moment for moment in newest if moment <= clock.now() + SKEW))


def _take_all(
    jobs: Sequence[TableJob],
    result: OffloadResult,
    progress: Callable[[int, int], None],
    extra_session: ExtraSession,
) -> None:
    work = sorted(((job, day) for job in jobs for day in job.days), key=lambda item: item[0].expiry(item[1]))
    for done, (job, day) in enumerate(work):
        progress(done, len(work))
        # A locked table would cost the whole timeout again on each of its days.
        if not isinstance(result.failed.get(job.spec.name), StatementTimeoutError):
            with isolated(job.spec.name, result.failed):
                job.take(day, result, extra_session)
    progress(len(work), len(work))
