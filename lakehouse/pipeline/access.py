"""The archive and the source, as the settings name them."""

from contextlib import AbstractContextManager

from elt.archive.objects import Archive
from elt.archive.rewriting import Rewriting
from elt.postgres import Session
from elt.source.connections import Source
from lakehouse.config.settings import Settings


def archive_of(settings: Settings) -> Archive:
    return Archive(settings.store, settings.home, Rewriting(settings.mask_literals))


def source_of(settings: Settings) -> Source:
    dsn = settings.require_source()
    return Source(dsn, settings.home, settings.statement_timeout, settings.source_connections)


def source_session(settings: Settings) -> AbstractContextManager[Session]:
    return source_of(settings).session()
