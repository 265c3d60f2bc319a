"""The findings and the pipeline's health, in Prometheus's text format."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from elt import days
from elt.errors import UsageError
from gate.holds import Holds
from gate.ledger import read_ledger
from lakehouse.alerting.heartbeat import read_heartbeat
from lakehouse.answers.findings.reading import WorkList, rows_of
from lakehouse.answers.findings.summary import SEVERITIES
from lakehouse.config.settings import Settings
from lakehouse.failures import classify
from lakehouse.terminal import printable
from lakehouse.upkeep import backup, status
from publish.lake import connect
from publish.run_log import last_run_failed
from publish.selection import Selection

log = logging.getLogger(__name__)

_STATES = ("new", "ongoing", "worse", "acknowledged")
# Each label of a finding, with its column. Prometheus keeps the name `instance` for the scraped host.
_LABELS = {
    "finding_id": "finding_id",
    "severity": "severity",
    "state": "state",
    "kind": "kind",
    "instance_name": "instance_name",
    "engine": "engine",
    "team": "team_label",
    "environment": "environment",
    "region": "region",
    "cluster": "cluster_label",
    "subject": "subject",
}


@dataclass(frozen=True)
class _Collector:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def exposition(settings: Settings, selection: Selection, with_acknowledged: bool) -> str:
    """A part that cannot be read is reported as such, and its metrics are left out, never set to zero."""
    parts: dict[str, Callable[[], Iterator[Metric]]] = {
        "lake": lambda: _findings(settings, selection, with_acknowledged),
        "storage": lambda: _pipeline(settings),
    }
    if backup.is_configured(settings):
        parts["backup"] = lambda: _backup(settings)
    readable = GaugeMetricFamily("lakehouse_readable", "1 if this part could be read.", labels=["part"])
    metrics: list[Metric] = [readable]
    for part, read in parts.items():
        try:
            metrics += list(read())
        except UsageError:
            raise
        except Exception as error:
            log.warning("The metrics of the %s are left out. %s", part, classify(error))
            readable.add_metric([part], 0)
        else:
            readable.add_metric([part], 1)
    return generate_latest(_Collector(metrics)).decode()


def _findings(settings: Settings, selection: Selection, with_acknowledged: bool) -> Iterator[Metric]:
    with connect(settings.lake) as con:
        con.begin()
        work = WorkList.of(con, selection, None, with_acknowledged)
        rows, counts, as_of, unobserved = (
            rows_of(work.findings()),
            work.counts(),
            work.as_of,
            work.unobserved(),
        )
    totals = GaugeMetricFamily(
        "lakehouse_findings", "How many findings are open.", labels=["severity", "state"]
    )
    for severity in SEVERITIES:
        for state in _STATES:
            totals.add_metric([severity, state], counts[severity, state, False])
    each = GaugeMetricFamily(
        "lakehouse_finding", "1 for each finding on the work list.", labels=list(_LABELS)
    )
    for row in rows:
        each.add_metric([printable(row[column] or "") for column in _LABELS.values()], 1)
    yield from (totals, each)
    yield _gauge("unobserved_instances", "Instances of which some kind of data is missing.", len(unobserved))
    yield _time("data_end", "The end of the newest published day.", days.end_of(as_of) if as_of else None)


def _pipeline(settings: Settings) -> Iterator[Metric]:
    beat = read_heartbeat(settings.store)
    yield _time("last_success", "When a daily run last succeeded.", beat.at if beat else None)
    if (failed := last_run_failed(settings.store)) is not None:
        yield _gauge("last_run_failed", "1 if a stage of the latest run failed.", failed)
    held = {day for day, result in read_ledger(settings.store).items() if not result.admitted}
    yield _gauge("held_days", "Days that the gate holds.", len(held))
    yield _gauge("operator_held_days", "Days with an operator's hold.", len(Holds(settings.store).by_day))
    if (hours := status.hours_left(settings)) is not None:
        about = "Seconds until the source starts to purge rows that are not archived."
        yield _gauge("purge_starts_in_seconds", about, round(hours * 3600))


def _backup(settings: Settings) -> Iterator[Metric]:
    yield _time("last_backup", "When the last complete backup began.", backup.last_backup(settings))


def _gauge(name: str, about: str, value: float) -> Metric:
    return GaugeMetricFamily(f"lakehouse_{name}", about, value=value)


def _time(name: str, about: str, at: datetime | None) -> Metric:
    seconds = round(at.replace(tzinfo=UTC).timestamp()) if at else 0
    return _gauge(f"{name}_timestamp_seconds", f"{about} 0 if there is none.", seconds)
