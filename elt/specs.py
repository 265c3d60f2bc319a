"""One spec per source table. The offload, the gate, the DAG and dbt's sources all follow these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum

# No row can belong to an earlier day. A clock that was reset shows 1970, 1980 or 2000.
EARLIEST_DAY = date(2010, 1, 1)
# A timestamp in any other column is odd outside these years.
ORDINARY_YEARS = range(1900, 2100)
# In the registry of instances, in place of a name or an engine that is NULL or too long.
UNKNOWN = "(unknown)"
_FREE_TEXTS = ("query_text", "plan_shape", "old_value", "new_value", "detail", "location", "remote_location")


class Type(StrEnum):
    """Column types, by PostgreSQL's names. TEXT stands for varchar of any length too."""

    BIGINT = "bigint"
    INT = "integer"
    FLOAT = "double precision"
    BOOL = "boolean"
    TEXT = "text"
    TIMESTAMP = "timestamp without time zone"


class Kind(StrEnum):
    APPEND_ONLY = "append-only"  # an object per day and instance
    MUTABLE = "mutable"  # an object per day, keeping each version of a row
    REGISTRY = "registry"  # one object, keeping each version of a row and its deletion


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    # Added by a later DBTower migration than its table, so an older DBTower may lack it.
    optional: bool = False


@dataclass(frozen=True)
class Sampling:
    """The gate's profile of a table written on a clock. Event tables have none."""

    every: timedelta
    # Every collecting instance writes it. Otherwise an instance is expected once it has been seen to.
    universal: bool = False
    # Engines that may write nothing, with the reason that coverage then gives.
    quiet_engines: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TableSpec:
    name: str
    kind: Kind
    columns: tuple[Column, ...]
    time_column: str = ""
    # DBTower's default. None: rows are not purged by age.
    retention_days: int | None = None
    sampling: Sampling | None = None
    # Past its retention DBTower deletes only surplus rows, so an old day does not count as purged.
    pruned_by_count: bool = False
    # Big enough that a plain run rechecks only the look-back.
    big: bool = False
    # Holds cumulative counters, so building a day needs the day before.
    counters: bool = False
    # The columns that identify a series. Sorting on them makes the files small.
    series: tuple[str, ...] = ()
    # Every sample repeats the same texts, so the source sends each text only once.
    repeated_texts: bool = False
    # Columns that DBTower never updates. Other values under a known id mean that the id was reused.
    identity: tuple[str, ...] = ()
    # Columns that exist and are left out on purpose.
    not_read: tuple[str, ...] = ()
    # A registry's columns that the models need, each with the text that is archived in place of an odd value.
    stand_ins: Mapping[str, str] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def texts(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.type is Type.TEXT)

    @property
    def free_texts(self) -> tuple[str, ...]:
        """The columns that may hold a person's data, and the only ones that are ever masked or erased."""
        return tuple(name for name in self.names if name in _FREE_TEXTS)

    @property
    def numbers(self) -> tuple[Column, ...]:
        """Times and flags too."""
        return tuple(column for column in self.columns if column.type is not Type.TEXT)

    @property
    def dated(self) -> bool:
        return self.kind is not Kind.REGISTRY


def _columns(optional: tuple[str, ...] = (), **types: Type) -> tuple[Column, ...]:
    return tuple(Column(name, type_, name in optional) for name, type_ in types.items())


# The retention that one DBTower setting changes for queries, waits, sizes and indexes.
SNAPSHOT_RETENTION_DAYS = 7


def retention(spec: TableSpec, snapshot_retention_days: int) -> timedelta | None:
    if spec.retention_days == SNAPSHOT_RETENTION_DAYS:
        return timedelta(days=snapshot_retention_days)
    return timedelta(days=spec.retention_days) if spec.retention_days else None


INSTANCES = TableSpec(
    "database_instance",
    Kind.REGISTRY,
    _columns(
        id=Type.BIGINT,
        name=Type.TEXT,
        type=Type.TEXT,
        created_at=Type.TIMESTAMP,
        collection_enabled=Type.BOOL,
        team_label=Type.TEXT,
        environment=Type.TEXT,
        region=Type.TEXT,
        cluster_label=Type.TEXT,
        optional=("collection_enabled", "team_label", "environment", "region", "cluster_label"),
    ),
    identity=("name", "created_at"),
    not_read=("host", "port", "db_name", "username", "password", "use_tls", "console_url", "node_filter"),
    stand_ins={"name": UNKNOWN, "type": UNKNOWN, "created_at": "0001-01-01 00:00:00"},
)

QUERIES = TableSpec(
    "query_snapshot",
    Kind.APPEND_ONLY,
    _columns(
        id=Type.BIGINT,
        instance_id=Type.BIGINT,
        captured_at=Type.TIMESTAMP,
        query_id=Type.TEXT,
        query_text=Type.TEXT,
        calls=Type.BIGINT,
        total_time_ms=Type.FLOAT,
        rows_examined=Type.BIGINT,
    ),
    time_column="captured_at",
    retention_days=SNAPSHOT_RETENTION_DAYS,
    sampling=Sampling(timedelta(minutes=1), universal=True),
    big=True,
    counters=True,
    series=("query_id",),
    repeated_texts=True,
)

HEALTH = TableSpec(
    "health_sample",
    Kind.APPEND_ONLY,
    _columns(
        id=Type.BIGINT,
        instance_id=Type.BIGINT,
        sampled_at=Type.TIMESTAMP,
        up=Type.BOOL,
        ping_millis=Type.BIGINT,
    ),
    time_column="sampled_at",
    retention_days=35,
    sampling=Sampling(timedelta(minutes=1), universal=True),
    big=True,
)

SPECS: tuple[TableSpec, ...] = (
    INSTANCES,
    TableSpec(
        "backup_policy_entity",
        Kind.REGISTRY,
        _columns(
            id=Type.BIGINT,
            instance_id=Type.BIGINT,
            interval_minutes=Type.INT,
            type=Type.TEXT,
            enabled=Type.BOOL,
            last_run_at=Type.TIMESTAMP,
        ),
        identity=("instance_id",),
    ),
    QUERIES,
    TableSpec(
        "wait_event_snapshot",
        Kind.APPEND_ONLY,
        _columns(
            id=Type.BIGINT,
            instance_id=Type.BIGINT,
            captured_at=Type.TIMESTAMP,
            event_name=Type.TEXT,
            category=Type.TEXT,
            wait_count=Type.BIGINT,
            total_ms=Type.FLOAT,
        ),
        time_column="captured_at",
        retention_days=SNAPSHOT_RETENTION_DAYS,
        sampling=Sampling(timedelta(minutes=5), quiet_engines={"POSTGRESQL": "idle"}),
        big=True,
        counters=True,
        series=("event_name",),
        repeated_texts=True,
    ),
    TableSpec(
        "size_snapshot",
        Kind.APPEND_ONLY,
        _columns(
            id=Type.BIGINT,
            instance_id=Type.BIGINT,
            captured_at=Type.TIMESTAMP,
            object_type=Type.TEXT,
            object_name=Type.TEXT,
            row_estimate=Type.BIGINT,
            data_bytes=Type.BIGINT,
            index_bytes=Type.BIGINT,
            volume_total_bytes=Type.BIGINT,
            volume_available_bytes=Type.BIGINT,
            max_bytes=Type.BIGINT,
        ),
        time_column="captured_at",
        retention_days=SNAPSHOT_RETENTION_DAYS,
        sampling=Sampling(timedelta(hours=6)),
        series=("object_name",),
    ),
    TableSpec(
        "index_usage_snapshot",
        Kind.APPEND_ONLY,
        _columns(
            id=Type.BIGINT,
            instance_id=Type.BIGINT,
            captured_at=Type.TIMESTAMP,
            table_name=Type.TEXT,
            index_name=Type.TEXT,
            scan_count=Type.BIGINT,
            size_bytes=Type.BIGINT,
            is_unique=Type.BOOL,
        ),
        time_column="captured_at",
        retention_days=SNAPSHOT_RETENTION_DAYS,
        sampling=Sampling(timedelta(hours=6), quiet_engines={"ORACLE": "not_written"}),
        counters=True,
        series=("table_name", "index_name"),
    ),
    HEALTH,
    TableSpec(
        "plan_snapshot",
        Kind.APPEND_ONLY,
        _columns(
            id=Type.BIGINT,
            instance_id=Type.BIGINT,
            query_id=Type.TEXT,
            plan_hash=Type.TEXT,
            plan_shape=Type.TEXT,
            captured_at=Type.TIMESTAMP,
        ),
        time_column="captured_at",
        retention_days=2,
        pruned_by_count=True,
    ),
    TableSpec(
        "config_snapshot",
        Kind.APPEND_ONLY,
        _columns(
            id=Type.BIGINT,
            instance_id=Type.BIGINT,
            captured_at=Type.TIMESTAMP,
            param_hash=Type.TEXT,
            change_count=Type.INT,
            baseline=Type.BOOL,
        ),
        time_column="captured_at",
        retention_days=365,
        sampling=Sampling(timedelta(hours=1)),
    ),
    TableSpec(
        "config_param_change",
        Kind.APPEND_ONLY,
        _columns(
            id=Type.BIGINT,
            snapshot_id=Type.BIGINT,
            instance_id=Type.BIGINT,
            captured_at=Type.TIMESTAMP,
            param_name=Type.TEXT,
            old_value=Type.TEXT,
            new_value=Type.TEXT,
            change_kind=Type.TEXT,
        ),
        time_column="captured_at",
        retention_days=365,
    ),
    TableSpec(
        "backup_run",
        Kind.MUTABLE,
        _columns(
            id=Type.BIGINT,
            instance_id=Type.BIGINT,
            started_at=Type.TIMESTAMP,
            duration_ms=Type.BIGINT,
            status=Type.TEXT,
            detail=Type.TEXT,
            location=Type.TEXT,
            verify_status=Type.TEXT,
            verified_at=Type.TIMESTAMP,
            remote_location=Type.TEXT,
            backup_type=Type.TEXT,
            optional=("location", "verify_status", "verified_at", "remote_location", "backup_type"),
        ),
        time_column="started_at",
        identity=("instance_id", "started_at"),
    ),
)

BY_NAME: Mapping[str, TableSpec] = {spec.name: spec for spec in SPECS}
DATED: tuple[TableSpec, ...] = tuple(spec for spec in SPECS if spec.dated)
UNDATED: tuple[TableSpec, ...] = tuple(spec for spec in SPECS if not spec.dated)
