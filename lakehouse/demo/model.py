"""What the fleet's stories are made of. Every time is in days before the demo's "now", a midnight."""

import hashlib
from dataclasses import dataclass
from math import inf

HISTORY_DAYS = 200


@dataclass(frozen=True)
class Span:
    since: float
    until: float = -inf


@dataclass(frozen=True)
class Shift:
    """Something is `factor` times its usual self for a while."""

    factor: float
    since: float
    until: float = -inf


@dataclass(frozen=True)
class Query:
    name: str
    text: str
    calls_per_hour: float
    latency_ms: float
    rows_per_call: int = 1
    # Percent slower each day, as its table grows: too little for a week to show, plain over a quarter.
    creep_pct: float = 0
    latency: tuple[Shift, ...] = ()
    traffic: tuple[Shift, ...] = ()
    # Latency factors that follow one another day by day.
    daily_swing: tuple[float, ...] = (1,)
    jitter: float = 0.04
    # A weekly job: its weekday (Sunday = 0) and UTC hour.
    runs_at: tuple[int, int] | None = None
    # A second role, schema, cached plan or cursor counts under the same query id.
    shared: bool = False
    # When DBTower saw each plan. The first is a sighting, the others are flips.
    plans: tuple[tuple[float, str], ...] = ()


@dataclass(frozen=True)
class Table:
    name: str
    gib_now: float
    gib_per_day: float = 0
    # Growth on top of the trend: so many GiB, spread over the span. A purge is negative.
    surge: tuple[float, Span] | None = None
    # A job removes its growth every so many days, and is due now. `gib_now` is what that leaves.
    purged_every_days: int = 0
    # When it was renamed, and from what.
    renamed: tuple[float, str] | None = None


@dataclass(frozen=True)
class Index:
    table: str
    name: str
    scans_per_hour: float = 0
    gib: float = 1
    unique: bool = False
    earlier_scans: int = 0
    # Used only by a job that runs just after midnight, every so many days.
    job_every_days: int = 0
    exists: Span = Span(inf)


@dataclass(frozen=True)
class Volume:
    """SQL Server's disk. It also holds logs and other databases, so it has a trend of its own."""

    total_gib: float
    free_gib_now: float
    loses_gib_per_day: float
    # It loses them in steps, as a file extends every so many days. The last step was three days ago.
    step_days: int = 0


@dataclass(frozen=True)
class Backup:
    type: str
    every_hours: float
    latest: float
    failing: Span | None = None
    unrestorable: Span | None = None
    supported: bool = True
    # When its policy was switched off.
    disabled: float = -inf
    size: tuple[Shift, ...] = ()


@dataclass(frozen=True)
class ConfigChange:
    at: float
    parameter: str
    old: str
    new: str


@dataclass(frozen=True)
class Outage:
    at: float
    hours: float
    # A crash or restart zeroes every counter. A network fault does not.
    restart: bool = True

    @property
    def span(self) -> Span:
        return Span(self.at, self.at - self.hours / 24)


@dataclass(frozen=True)
class Instance:
    id: int
    name: str
    engine: str
    team: str
    queries: tuple[Query, ...]
    tables: tuple[Table, ...]
    indexes: tuple[Index, ...] = ()
    backups: tuple[Backup, ...] = ()
    config: tuple[ConfigChange, ...] = ()
    outages: tuple[Outage, ...] = ()
    environment: str = "production"
    registered: float = HISTORY_DAYS
    # While collection was switched off. With no end, the instance is retired.
    paused: Span | None = None
    # What befell all of its queries at once.
    latency: tuple[Shift, ...] = ()
    statement_resets: tuple[float, ...] = ()
    # A variable that the server itself changes, between any two collections in office hours.
    restless_parameter: str = ""
    volume: Volume | None = None
    autoextend_gib: float | None = None
    # The limit that the demo's targets file sets.
    capacity: str = ""
    # The planned window that it sets.
    maintenance: str = ""
    # While it sent no queries, though it answered its probes.
    silent: Span | None = None
    cluster: str | None = None
    # What befell a sampled wait event, by its name.
    waits: tuple[tuple[str, Shift], ...] = ()

    def query_id(self, query_name: str) -> str:
        """A query id in the engine's own format."""
        digest = hashlib.sha256(f"{self.name}/{query_name}".encode()).digest()
        return {
            "MYSQL": digest.hex(),
            "POSTGRESQL": str(int.from_bytes(digest[:8], signed=True)),
            "MSSQL": "0x" + digest[:8].hex().upper(),
            "ORACLE": "".join("0123456789abcdfghjkmnpqrstuvwxyz"[byte % 32] for byte in digest[:13]),
            "MONGODB": digest[:4].hex().upper(),
        }[self.engine]
