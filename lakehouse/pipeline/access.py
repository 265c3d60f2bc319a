"""The archive, the source and the locks, as the settings name them."""

from contextlib import AbstractContextManager

from elt.archive.objects import Archive
from elt.archive.rewriting import Eraser, Rewriting
from elt.erasure.record import known_erasures
from elt.errors import UsageError
from elt.postgres import Session
from elt.source.connections import Source
from elt.storage.locks import Locks
from lakehouse.config.settings import CATALOG_SETTING, Settings


def locks_of(settings: Settings) -> Locks:
    problem = settings.problems.get(CATALOG_SETTING)
    catalog = UsageError(problem) if problem else settings.catalog
    return Locks(settings.home / "locks", catalog, settings.statement_timeout)


def archive_of(settings: Settings) -> Archive:
    def load_eraser() -> Eraser | None:
        eraser = known_erasures(settings.store, settings.home).eraser
        return eraser.erase if eraser else None

    return Archive(
        settings.store, settings.home, Rewriting(settings.mask_literals, load_eraser), locks_of(settings)
    )


def source_of(settings: Settings) -> Source:
    dsn = settings.require_source()
    return Source(
        dsn, settings.home, settings.statement_timeout, settings.source_connections, locks_of(settings)
    )


def source_session(settings: Settings) -> AbstractContextManager[Session]:
    return source_of(settings).session()


def erasure_lock(
    settings: Settings, alone: bool = False, may_nest: bool = False
) -> AbstractContextManager[object]:
    """Steps, backups and restores share it. An erasure holds it alone, so that none has the text in hand.

    New steps wait behind a waiting erasure, since the pieces of a rebuild would never leave it a gap.
    """
    if may_nest:
        return locks_of(settings).hold("erasure", "the storage", shared=True)
    return locks_of(settings).hold_in_turn("erasure", "the storage", shared=not alone, required=alone)
