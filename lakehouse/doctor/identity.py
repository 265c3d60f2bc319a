"""Whether the source and the write-back database are the DBTower that this storage archives."""

from collections.abc import Callable, Iterator

from elt.archive.objects import Archive
from elt.errors import LakehouseError
from elt.offload.identity import (
    DivergedSourceError,
    ForeignSourceError,
    check_history,
    check_write_back_target,
)
from elt.postgres import Session
from lakehouse.config.settings import Settings
from lakehouse.doctor.diagnosis import Diagnosis, Status
from lakehouse.pipeline.access import archive_of


def check_identities(settings: Settings) -> Iterator[Diagnosis]:
    """A server that cannot be asked is left to the other checks, which say why."""
    checks: dict[str, Callable[[Archive, Session], object]] = {
        "source": check_history,
        "write-back": check_write_back_target,
    }
    for (subject, check), dsn in zip(checks.items(), (settings.source, settings.writeback), strict=True):
        if dsn is None:
            continue
        try:
            with Session(dsn, subject, settings.statement_timeout) as session:
                check(archive_of(settings).read_only(), session)
        except (ForeignSourceError, DivergedSourceError) as error:
            yield Diagnosis(Status.FAIL, subject, str(error))
        except LakehouseError:
            continue
        else:
            yield Diagnosis(Status.OK, subject, "it fits what the storage has archived")
