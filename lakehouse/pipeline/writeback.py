"""The baseline's write-back, as the chain, the command and the DAG run it."""

from elt.errors import UsageError
from elt.postgres import Dsn
from lakehouse.alerting import alerts
from lakehouse.config.settings import Settings
from lakehouse.pipeline.access import archive_of
from publish.writeback import replace_baseline


def require_target(settings: Settings) -> Dsn:
    if settings.writeback is None:
        raise UsageError(
            "LAKEHOUSE_WRITEBACK_URL is not set, so write-back is off. Set it to DBTower's database as the "
            "writer role: postgresql://lakehouse_writer:PASSWORD@host:5432/dbtower"
        )
    return settings.writeback


def write_back(settings: Settings) -> int:
    """Returns the number of rows written. The caller alerts on a failure, since the DAG retries first."""
    return replace_baseline(settings.lake, require_target(settings), archive_of(settings).read_only())


def alert(settings: Settings, cause: str) -> None:
    step = "DBTower keeps its previous baseline. Run `lakehouse doctor`, then `lakehouse writeback`."
    alerts.send(settings, alerts.Alert("write-back", (), cause, step, "A failed write-back", raised=True))
