"""Takes the days of all tables, those nearest to expiry first, and saves them a batch at a time."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

from elt.archive.batch import Batch, open_batch
from elt.archive.objects import Archive, ArchivedDay
from elt.errors import StatementTimeoutError
from elt.offload.job import OffloadResult, TableJob
from elt.offload.sync import ExtraSession
from elt.source.failures import isolated
from elt.storage.store import ConflictError

# A batch ends after this many days, or with the first day that ends after this long.
BATCH_DAYS, BATCH_SECONDS = 64, 10

TableDay = tuple[TableJob, date]


def take_all(
    archive: Archive,
    jobs: Sequence[TableJob],
    result: OffloadResult,
    progress: Callable[[int, int], None],
    extra_session: ExtraSession,
) -> None:
    for job in jobs:
        if None in job.days:
            with isolated(job.spec.name, result.failed):
                job.take(None, result, extra_session)
    dated = [(job, day) for job in jobs for day in job.days if day]
    todo = deque(sorted(dated, key=lambda each: each[0].expiry(each[1])))
    size = BATCH_DAYS
    while todo:
        progress(len(dated) - len(todo), len(dated))
        chosen = _choose(todo, size, result)
        taken = _Taking(result, extra_session).run(archive, chosen)
        todo.extendleft(reversed(chosen[taken:]))
        # Days that were read ahead and not reached are read again, so slow days make smaller batches.
        size = max(1, min(BATCH_DAYS, 2 * taken))
    progress(len(dated), len(dated))


def _choose(todo: deque[TableDay], size: int, result: OffloadResult) -> list[TableDay]:
    chosen: list[TableDay] = []
    while todo and len(chosen) < size:
        job, day = todo.popleft()
        with isolated(job.spec.name, result.failed):
            if not _has_timed_out(job, result) and not job.skip_if_empty(day):
                chosen.append((job, day))
    return chosen


def _has_timed_out(job: TableJob, result: OffloadResult) -> bool:
    """A locked table would cost the whole timeout again on each of its days."""
    return isinstance(result.failed.get(job.spec.name), StatementTimeoutError)


class _Taking:
    """One batch: the source is read day by day, and the storage is written for all of them together."""

    def __init__(self, result: OffloadResult, extra_session: ExtraSession) -> None:
        self._result, self._extra_session = result, extra_session
        # The days that were read to their end, with the rows that they add.
        self._copied: list[tuple[TableJob, ArchivedDay, int]] = []
        # Another host wrote these days meanwhile.
        self._conflicts: list[TableDay] = []

    def run(self, archive: Archive, chosen: Sequence[TableDay]) -> int:
        """Returns how many of the days it has dealt with."""
        taken, deadline = 0, time.monotonic() + BATCH_SECONDS
        with open_batch(archive, (job.spec for job, _ in chosen)) as batch:
            batch.read_ahead((job.spec, day) for job, day in chosen)
            try:
                for job, day in chosen:
                    self._copy(batch, job, day)
                    taken += 1
                    if time.monotonic() > deadline:
                        break
            except Exception:
                # If it is the source that has failed, what it did send may be gone when it is back.
                with suppress(Exception):
                    self._commit(batch)
                raise
            self._commit(batch)
        for job, day in self._conflicts:
            with isolated(job.spec.name, self._result.failed):
                job.take(day, self._result, self._extra_session)
        return taken

    def _copy(self, batch: Batch, job: TableJob, day: date) -> None:
        if _has_timed_out(job, self._result):
            return
        with isolated(job.spec.name, self._result.failed):
            try:
                archived = batch.open(job.spec, day, job.is_deep(day))
                self._copied.append((job, archived, job.copy(archived, self._result, self._extra_session)))
            except ConflictError:
                self._conflicts.append((job, day))

    def _commit(self, batch: Batch) -> None:
        batch.commit()
        for job, archived, added in self._copied:
            error = batch.errors.get(archived)
            if error is None:
                job.note_saved(archived, added, self._result)
            elif isinstance(error, ConflictError) and archived.day:
                self._conflicts.append((job, archived.day))
            else:
                self._result.failed.setdefault(job.spec.name, error)
