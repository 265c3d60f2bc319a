"""How much of a day each instance was sampled, and what explains the rest. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from elt import days
from elt.archive.contents import InstanceVersion
from elt.archive.index import TableIndex
from elt.specs import HEALTH, TableSpec
from elt.transform.inputs import Coverage
from gate.evidence import Samples

DAY_SECONDS = 86_400
# Jobs wait a fixed delay, and after an outage query collection backs off: shorter silences are normal.
MIN_GAP = timedelta(minutes=70)
UNEXPLAINED = "unexplained"


@dataclass(frozen=True)
class Observation:
    name: str
    coverage: Coverage
    # When its silence up to midnight began, in seconds. None if something explains that silence.
    quiet_since: float | None = None


def observe(
    spec: TableSpec,
    day: date,
    index: TableIndex,
    instances: Mapping[int, Sequence[InstanceVersion]],
    samples: Mapping[int, Samples],
    health: Mapping[int, Samples],
) -> list[Observation]:
    """One observation for each instance that the registry or the day's rows know."""
    first_row = min(index.first_seen.values(), default=None)
    observations = []
    for instance in sorted({*instances, *samples}):
        versions = _in_force(instances.get(instance, ()), day, has_rows=instance in samples)
        start, reason = _expected_from(spec, day, index, first_row, instance, versions)
        # Health samples go on through an outage, so an outage explains no gap in them.
        pulse = Samples() if spec is HEALTH else health.get(instance, Samples())
        subject = _Subject(spec, day, instance, versions, samples.get(instance, Samples()), pulse)
        observations.append(subject.observe(start, reason))
    return observations


def _in_force(versions: Sequence[InstanceVersion], day: date, has_rows: bool) -> Sequence[InstanceVersion]:
    """We learn of a change only at the next run, so the first version seen after the day counts too."""
    before = sum(version.seen_at <= days.start_of(day) for version in versions)
    during = sum(version.seen_at < days.end_of(day) for version in versions)
    # A deletion erases an instance's past too, so even a much later one explains a day without rows.
    erased = [] if has_rows else [version for version in versions[during + 1 :] if version.deleted]
    return [*versions[max(before - 1, 0) : during + 1], *erased]


def _expected_from(
    spec: TableSpec,
    day: date,
    index: TableIndex,
    first_row: datetime | None,
    instance: int,
    versions: Sequence[InstanceVersion],
) -> tuple[float, str | None]:
    """The second of the day from which samples are expected, and why not from earlier."""
    assert spec.sampling
    registered = min((version.created_at for version in versions), default=datetime.min)
    # The time before the table's first row was either purged or never written. Purged is the usual case.
    purged = max(index.day(day).purged_before or datetime.min, first_row or datetime.min)
    written = datetime.min if first_row else datetime.max
    if not spec.sampling.universal:
        written = index.first_seen.get(instance, datetime.max)
    gap = 2 * spec.sampling.every
    if written != datetime.max and written - max(registered, purged) <= gap:
        written = datetime.min
    if registered > datetime.min and purged - registered <= max(gap, MIN_GAP):
        purged = datetime.min
    limits = [(registered, "not_registered"), (purged, "purged"), (written, "not_written")]
    whole_day = [reason for moment, reason in limits if moment >= days.end_of(day)]
    if whole_day:
        never = written == datetime.max and "not_registered" not in whole_day
        return DAY_SECONDS, "not_written" if never else whole_day[0]
    moment, reason = max(limits, key=lambda limit: limit[0])
    start = (moment - days.start_of(day)).total_seconds()
    return (start, reason) if start > 0 else (0, None)


@dataclass(frozen=True)
class _Subject:
    spec: TableSpec
    day: date
    instance: int
    versions: Sequence[InstanceVersion]
    samples: Samples
    pulse: Samples

    def observe(self, start: float, late_because: str | None) -> Observation:
        assert self.spec.sampling
        times = self.samples.times
        every = self.spec.sampling.every.total_seconds()
        tolerance = max(2 * every, MIN_GAP.total_seconds())
        if not len(times):
            reason = late_because if DAY_SECONDS - start <= tolerance else self._why(start, DAY_SECONDS)
            if reason != UNEXPLAINED:
                return self._result(0, 0, "not_expected", reason)
            return self._result(DAY_SECONDS - start, 0, "silent", reason, quiet_since=start)
        # Samples on a day that had been purged were stamped by a wrong clock, and promise no more.
        due = not (start == DAY_SECONDS and late_because == "purged")
        start = min(start, float(times[0]))
        edges = np.concatenate(([start], times, [DAY_SECONDS]))
        gaps = [(edges[at], edges[at + 1]) for at in np.flatnonzero(np.diff(edges) > tolerance)]
        reasons = [self._why(*gap) for gap in gaps]
        expected = DAY_SECONDS - start
        # A sample stands for one period, also where a gap follows it.
        observed = expected - sum(end - begin - (every if begin >= times[0] else 0) for begin, end in gaps)
        last = float(times[-1])
        quiet_since = last if due and self._why(last, DAY_SECONDS) == UNEXPLAINED else None
        if not gaps:
            return self._result(expected, observed, "complete", late_because, quiet_since)
        reason = UNEXPLAINED if UNEXPLAINED in reasons else reasons[0]
        return self._result(expected, observed, "partial", reason, quiet_since)

    def _why(self, begin: float, end: float) -> str:
        assert self.spec.sampling
        if not self.versions or any(version.deleted for version in self.versions):
            return "deleted"
        if not all(version.enabled for version in self.versions):
            return "disabled"
        probes, down = (np.ptp(np.searchsorted(t, (begin, end))) for t in (self.pulse.times, self.pulse.down))
        if down and 2 * down >= probes:
            return "down"
        return self.spec.sampling.quiet_engines.get(self._engine or "", UNEXPLAINED)

    @property
    def _engine(self) -> str | None:
        known = [version for version in self.versions if version.seen_at < days.end_of(self.day)]
        return (known or self.versions[:1])[-1].engine if self.versions else None

    def _result(
        self,
        expected: float,
        observed: float,
        status: str,
        reason: str | None,
        quiet_since: float | None = None,
    ) -> Observation:
        coverage = Coverage(
            dt=self.day,
            table_name=self.spec.name,
            instance_id=self.instance,
            engine=self._engine,
            archived_rows=self.samples.rows,
            samples=len(self.samples.times),
            expected_seconds=round(expected),
            observed_seconds=round(observed),
            status=status,
            reason=reason,
        )
        name = f"{self.versions[-1].name} (id {self.instance})" if self.versions else f"id {self.instance}"
        return Observation(name, coverage, quiet_since)
