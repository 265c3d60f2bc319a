"""An erasure: search, record, replace, and search again."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from secrets import token_hex

from elt import clock
from elt.erasure.places import Hit
from elt.erasure.record import Erasure, Erasures, applied_stamp, read_erasures, save_erasures
from elt.erasure.texts import MIN_BYTES, Sought
from elt.errors import LakehouseError
from lakehouse import redaction
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import erasure_lock
from lakehouse.terminal import progress
from lakehouse.upkeep import backup
from lakehouse.upkeep.erase import places
from lakehouse.upkeep.erase.refusal import Census, check_text
from lakehouse.upkeep.record import operator_name, recorded_reason
from publish.lock import locked

# By the name of the place.
Hits = dict[str, list[Hit]]
# Another host's run may write the text again while we work.
_ROUNDS = 3


@dataclass(frozen=True)
class Result:
    found: Hits
    # What the last search found. None if nothing was to be changed.
    left: Hits | None = None
    record: Erasure | None = None


def search(settings: Settings, sought: Sought) -> Result:
    with _job(settings, sought, alone=False) as job:
        return Result(job.first_search())


def erase(settings: Settings, sought: Sought, reason: str) -> Result:
    """Safe to kill: the record is written first, and each replacement is whole and can be repeated."""
    reason = recorded_reason(sought.erase(reason))
    with _job(settings, sought, alone=True) as job:
        found = left = job.first_search()
        for _ in range(_ROUNDS):
            job.replace(left, reason)
            left = job.search(job.areas)
            if not _erasable(left):
                return Result(found, left, job.finish())
    still = ", ".join(f"{place}: {hit.key}" for place, hit in _erasable(left)[:5])
    raise LakehouseError(f"The text is still in {still}. Stop the runs on other hosts, and erase it again.")


def archived_rows(hits: Hits) -> int:
    return sum(hit.found.rows for hit in hits["storage"] if hit.key.startswith(("raw/", "control/apart/")))


def _erasable(hits: Hits) -> list[tuple[str, Hit]]:
    return [(place, hit) for place, each in hits.items() for hit in each if hit.is_erasable]


@contextmanager
def _job(settings: Settings, sought: Sought, alone: bool) -> Iterator["_Job"]:
    check_text(sought.text)
    if len(sought.text.encode(errors="replace")) >= MIN_BYTES:
        # In case a library's error quotes a value.
        redaction.learn(sought.text.encode(errors="replace").decode())
    census = Census(sought)
    with (
        erasure_lock(settings, alone=True) if alone else nullcontext(),
        locked(settings.lake) as writer,
        progress("erase") as report,
    ):
        areas = [
            places.in_storage(settings, census.observe, report),
            places.in_home(settings, is_alone=alone),
            places.in_lake(settings, writer, report),
        ]
        # Last, so that it keeps the old objects until their replacements have been read back.
        if backup.is_configured(settings):
            areas.append(places.in_backup(settings, backup.own_backup(settings), report))
        yield _Job(sought, census, areas)


class _Job:
    def __init__(self, sought: Sought, census: Census, areas: Sequence[places.Area]) -> None:
        self._sought, self._census, self.areas = sought, census, areas
        self._stores = list(dict.fromkeys(area.store for area in areas))

    def first_search(self) -> Hits:
        hits = self.search(self.areas[:1])
        self._census.refuse_if_harmful(archived_rows(hits))
        return hits | self.search(self.areas[1:])

    def search(self, areas: Sequence[places.Area]) -> Hits:
        return {place.name: list(place.search(self._sought)) for area in areas for place in area.places}

    def replace(self, hits: Hits, reason: str) -> None:
        erasures = read_erasures(self._stores)
        stamp_before, was_interrupted = erasures.stamp, bool(erasures.unfinished)
        if not self._is_on_record(erasures, hits):
            salt = token_hex(16)
            erasures.by_id[token_hex(4)] = Erasure(
                at=clock.now(),
                operator=self._sought.erase(operator_name()),
                reason=reason,
                rows=archived_rows(hits),
                salt=salt,
                traces=self._sought.traces(salt),
            )
        save_erasures(self._stores, erasures)
        keys = {place: {hit.key for hit in each} for place, each in hits.items()}
        for area in self.areas:
            is_current = not was_interrupted and applied_stamp(area.store, area.name) == stamp_before
            area.erase(erasures, keys if is_current else None)

    def finish(self) -> Erasure:
        """Returns the record of the erasure, as it was first made."""
        erasures = read_erasures(self._stores)
        own = self._own(erasures)
        ending = own.keys() & erasures.unfinished.keys()
        erasures.finished |= dict.fromkeys(ending, clock.now())
        save_erasures(self._stores, erasures)
        return min((own[id_] for id_ in ending or own), key=lambda each: each.at)

    def _own(self, erasures: Erasures) -> dict[str, Erasure]:
        text = self._sought.text
        return {
            id_: each
            for id_, each in erasures.by_id.items()
            if set(Sought(text).traces(each.salt)) <= set(each.traces)
        }

    def _is_on_record(self, erasures: Erasures, hits: Hits) -> bool:
        """A text that has come back, or has been found cut off at a new place, gets an entry of its own."""
        return any(
            set(self._sought.traces(each.salt)) <= set(each.traces)
            and (id_ in erasures.unfinished or not _erasable(hits))
            for id_, each in self._own(erasures).items()
        )
