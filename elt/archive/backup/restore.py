"""Fills or repairs a storage from a backup, which is only read. It is safe to kill and to run again."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import date

from elt.archive.backup.index import INDEX_KEYS, copy_index, sound_index
from elt.archive.backup.objects import copy_day
from elt.archive.backup.outcome import Outcome
from elt.archive.backup.records import copy_other
from elt.archive.backup.same_source import check_same_source
from elt.archive.backup.save import Progress, erasures_known, open_sides, read_state
from elt.archive.backup.side import Side, TableDay, table_day_of
from elt.archive.backup.transfer import SchemaCheck, Transfer, in_groups
from elt.archive.index import DaySummary, TableIndex, update_index
from elt.archive.objects import Archive
from elt.erasure.copying import catch_up, erased_view
from elt.errors import UsageError
from elt.specs import DATED, TableSpec
from elt.storage.store import Store


class NoBackupError(UsageError):
    """The place holds no backup."""


def restore(
    archive: Archive,
    store: Store,
    name: str,
    fits_schema: SchemaCheck,
    days: Collection[date] | None = None,
    progress: Progress = lambda done, total: None,
) -> Outcome:
    """Restore these days (None: all), the registries, and the records that belong to no day."""
    read_state(store)  # It refuses a newer format.
    storage, backup = open_sides(archive, store, name)
    if not backup.tags:
        raise NoBackupError(f"There is nothing in {name}. Name the place that holds raw/ and control/.")
    wanted = None if days is None else set(days)
    outcome = Outcome()
    with archive.scratch() as scratch:
        chosen, others = _choose(storage, backup, wanted)
        for side in (backup, storage):
            side.check_formats([*INDEX_KEYS, *others, *(each.manifest_key for each in chosen)])
        check_same_source(storage, backup, scratch, backing_up=False)
        if (erasures := erasures_known(archive, storage, backup)).by_id:
            catch_up(archive, archive.store, erasures)
            view = erased_view(
                archive, store, erasures, scratch / "erased", lambda key: _concerns(key, wanted)
            )
            storage, backup = open_sides(archive, view, name)
            chosen, others = _choose(storage, backup, wanted)
        transfer = Transfer(storage, backup, True, False, scratch, outcome, fits_schema)
        total = len(others) + len(chosen)
        # Records first: after a kill, no day is in the storage without the hold that was put on it.
        transfer.each(lambda key: copy_other(transfer, key), others)
        progress(done := len(others), total)
        sums: dict[TableSpec, dict[date, DaySummary]] = {spec: {} for spec in DATED}
        for group in in_groups(chosen):
            with archive.lock_all(each.spec for each in group):
                summaries = transfer.each(lambda each: copy_day(transfer, each), group)
            for (spec, day), summary in zip(group, summaries, strict=True):
                if day:
                    sums[spec][day] = summary
            progress(done := done + len(group), total)
        transfer.each(lambda spec: _restore_index(archive, transfer, spec, sums[spec], wanted), DATED)
    return outcome


def _choose(storage: Side, backup: Side, wanted: set[date] | None) -> tuple[list[TableDay], list[str]]:
    chosen = [
        each for each in storage.days | backup.days if wanted is None or not each.day or each.day in wanted
    ]
    chosen.sort(key=lambda each: (each.day or date.min, each.spec.name))
    others = (storage.others | backup.others) - INDEX_KEYS
    return chosen, sorted(key for key in others if _concerns(key, wanted))


def _concerns(key: str, wanted: set[date] | None) -> bool:
    named = re.search(r"\d{4}-\d\d-\d\d", key)
    return wanted is None or named is None or named[0] in map(str, wanted)


def _restore_index(
    archive: Archive,
    transfer: Transfer,
    spec: TableSpec,
    sums: dict[date, DaySummary],
    wanted: set[date] | None,
) -> None:
    offered = sound_index(transfer.backup, spec) or TableIndex()
    if wanted is not None:
        held = {day for day in offered.days if day in wanted or TableDay(spec, day) in transfer.storage.days}
        offered.days = {day: offered.days[day] for day in held}
    still_damaged = set(map(table_day_of, transfer.outcome.lost))
    whole = [day for day in sums if TableDay(spec, day) not in still_damaged]
    copy_index(transfer, spec, offered, sums)

    def clear_damage(index: TableIndex) -> None:
        index.days |= {day: replace(index.day(day), damaged=False) for day in whole if index.day(day).damaged}

    # Reading the index sums up again the days that are marked unfinished.
    if archive.index(spec).days:
        update_index(archive.store, spec, clear_damage)
