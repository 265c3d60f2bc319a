"""Checks that the database we are connected to is the DBTower whose history this archive holds.

An instance's id, name and `created_at` never change in DBTower. So a restored, moved or upgraded DBTower is
known by its instances. A clone has the same instances, and is known by having other rows for the same hours.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from elt import days
from elt.archive.contents import InstanceVersion, is_stand_in_name, read_instances
from elt.archive.layout import Partition
from elt.archive.objects import Archive, DamageError, new_file
from elt.archive.origin import (
    Instance,
    Reuse,
    Server,
    add_reuses,
    first_days,
    read_origin,
    read_reuses,
    update_origin,
)
from elt.archive.union import Union, scratch_database
from elt.errors import LakehouseError, RefusedError, UsageError
from elt.postgres import Session, TextEncodingError
from elt.source import spool
from elt.source.failures import isolated
from elt.source.reader import TableReader
from elt.source.schema import inspect
from elt.specs import HEALTH, INSTANCES, ORDINARY_YEARS, QUERIES, UNKNOWN

Registry = Mapping[int, Sequence[InstanceVersion]]

# How many of a table's newest archived days are compared with a server that we have not read before.
_DAYS_COMPARED = 2
_ADOPT = "If it replaces the old one for good, run `lakehouse adopt`: see 'Another source' in RUNBOOK.md."


class ForeignSourceError(UsageError):
    """The database is another DBTower."""


class DivergedSourceError(RefusedError):
    """The database is a copy of our DBTower that has collected rows of its own."""


@dataclass(frozen=True)
class Identity:
    server: Server
    # None if the registry could not be read, and the server alone was recognised.
    instances: Sequence[Instance] | None


def check_source(archive: Archive, session: Session) -> Identity:
    """Raise ForeignSourceError if it is another DBTower. It changes nothing."""
    inspect(session)
    server, origin = read_server(session), read_origin(archive.store)
    same_database = bool(origin.server and origin.server.is_same_database(server))
    registry, failures = (
        _registry(archive, needed=bool(origin.server) and not same_database),
        dict[str, LakehouseError](),
    )
    with isolated(INSTANCES.name, failures):
        instances = read_source_instances(session)
    if failures:
        if registry and not same_database:
            raise failures[INSTANCES.name]
        return Identity(server, None)
    adoptions = (
        each.at for each in origin.adoptions if same_database and each.server.is_same_database(server)
    )
    ours = _latest_versions(registry, read_reuses(archive.store), max(adoptions, default=None))
    if difference := _difference(ours, instances, same_database):
        raise ForeignSourceError(
            f"The database at {session.dsn} is not the DBTower that this storage archives: {difference}. "
            f"Nothing was written. Correct {session.dsn.setting}. {_ADOPT}"
        )
    return Identity(server, instances)


def check_history(archive: Archive, session: Session) -> Identity:
    """As `check_source`. A server that the last offload did not read is also checked for being a clone."""
    identity = check_source(archive, session)
    if identity.server != read_origin(archive.store).server and (where := _divergence(archive, session)):
        raise DivergedSourceError(
            f"The database at {session.dsn} has another history than the archive for the same hours, in "
            f"{where.folder}. It is probably a clone of DBTower. An offload keeps its rows apart, and leaves "
            f"the lake unchanged. Correct {session.dsn.setting}. {_ADOPT}"
        )
    return identity


def record_source(archive: Archive, identity: Identity) -> None:
    """Note the server, and the day from which each reused id means its new instance."""
    registry = _registry(archive)
    instances = identity.instances or ()
    if reusing := [
        each for each in instances if each.id in registry and not _is(each, registry[each.id][-1])
    ]:
        # The days that are archived stay the earlier instance's, even if the two ran side by side.
        archived = (
            day for index in archive.indexes().values() for day, each in index.days.items() if each.rows
        )
        add_reuses(archive.store, reusing, max((day + days.DAY for day in archived), default=date.min))
    update_origin(archive.store, lambda origin: setattr(origin, "server", identity.server))


def check_write_back_target(archive: Archive, session: Session) -> None:
    """It must be the database that the last offload read, or be readable enough to be compared."""
    recorded = read_origin(archive.store).server
    if _may_read_registry(session):
        check_history(archive, session)
    elif not (recorded.is_same_database(read_server(session)) if recorded else not _registry(archive)):
        raise ForeignSourceError(
            f"The database at {session.dsn} is not the one that the last offload read. Nothing was written. "
            f"Correct {session.dsn.setting}, or run `lakehouse offload` first. If the source is a logical "
            f"replica of it, grant the writer SELECT (id, name, created_at) on {INSTANCES.name}."
        )


def read_server(session: Session) -> Server:
    [(oid,)] = session.execute("select oid::bigint from pg_database where datname = current_database()")
    identifier = ""
    # Some hosted services withhold it.
    with isolated("pg_control_system", {}):
        [(identifier,)] = session.execute("select system_identifier::text from pg_control_system()")
    return Server(identifier, oid, str(session.dsn))


def read_source_instances(session: Session) -> list[Instance]:
    select = (
        f"select id::bigint, {{}}, created_at::timestamp::text from {INSTANCES.name} where id is not null"
    )
    try:
        rows = session.execute(select.format("name::text"))
    except TextEncodingError:
        rows = session.execute(select.format("case when name::text !~ '[^ -~]' then name::text end"))
    return [Instance(id_, UNKNOWN if name is None else name, _moment(created)) for id_, name, created in rows]


def _latest_versions(
    registry: Registry, reuses: Sequence[Reuse], adopted_at: datetime | None
) -> dict[int, InstanceVersion]:
    """The instance that each id should mean in the source now."""
    ours = {id_: versions[-1] for id_, versions in registry.items()}
    if adopted_at:
        # The adopted DBTower is free to use the ids of the one before it.
        ours = {id_: each for id_, each in ours.items() if each.seen_at > adopted_at and not each.deleted}
    # An instance that reuses an id is ours, even before an offload has put it in the registry.
    for instance in {reuse.instance.id: reuse.instance for reuse in reuses}.values():
        if instance.id in registry and not _is(instance, known := registry[instance.id][-1]):
            ours[instance.id] = replace(
                known, name=instance.name, created_at=instance.created_at, deleted=False
            )
    return ours


def _difference(
    ours: Mapping[int, InstanceVersion], instances: Sequence[Instance], same_database: bool
) -> str | None:
    """Why these instances cannot be the archived DBTower's, or None if they can."""
    alive = [version for version in ours.values() if not version.deleted]
    shared = any(
        each.id in ours and _is(each, ours[each.id]) and not ours[each.id].deleted for each in instances
    )
    for each in instances:
        before = ours.get(each.id)
        # A DBTower that was restored to an earlier time gives the lost ids to newer instances.
        if before and not _is(each, before) and not (shared and each.created_at > before.created_at):
            return (
                f"its instance {each.id} is '{each.name}', registered {each.created_at:%Y-%m-%d %H:%M:%S}, "
                f"and ours is '{before.name}', registered {before.created_at:%Y-%m-%d %H:%M:%S}"
            )
    if shared or same_database or not alive:
        return None
    return f"it has none of our instances, such as '{alive[0].name}'"


def _divergence(archive: Archive, session: Session) -> Partition | None:
    """The first of our newest objects for which the source has another history."""
    tables, since = inspect(session), first_days(archive.store)
    for spec in (QUERIES, HEALTH):
        index, reader = archive.index(spec), TableReader(session, tables[spec.name], since, archive)
        newest = sorted(day for day, summary in index.days.items() if summary.rows)[-_DAYS_COMPARED:]
        # A table that cannot be read fails by itself in the offload.
        with isolated(spec.name, {}):
            for day in () if tables[spec.name].drift(index.columns).broken else newest:
                if partition := _diverged_partition(archive, reader, day):
                    return partition
    return None


def _diverged_partition(archive: Archive, reader: TableReader, day: date) -> Partition | None:
    with archive.open_day(reader.spec, day) as archived:
        for partition in reader.partitions(day):
            entry = archived.entries.get(partition)
            if not entry or partition in archived.damaged or entry.accounts_for(reader.digest(partition)):
                continue
            fresh = new_file(archived.scratch)
            spool.to_parquet(reader.spec, reader.spool(partition, fresh.with_suffix(".copy")), fresh)
            with scratch_database(archived.scratch) as con:
                if Union(con, reader.spec, archived.fetch(partition), fresh).is_second_history():
                    return partition
    return None


def _registry(archive: Archive, needed: bool = False) -> Registry:
    """A damaged registry keeps no rows from being saved, unless it is `needed` to recognise the source."""
    try:
        return read_instances(archive)
    except DamageError:
        if needed:
            raise
        return {}


def _is(instance: Instance, version: InstanceVersion) -> bool:
    unknown = datetime.min in (instance.created_at, version.created_at)
    same_name = instance.name == version.name or any(map(is_stand_in_name, (instance.name, version.name)))
    return same_name and (unknown or instance.created_at == version.created_at)


def _may_read_registry(session: Session) -> bool:
    allowed = "select bool_and(has_column_privilege(to_regclass(%s), name, 'select')) from unnest(%s) name"
    return session.execute(allowed, (INSTANCES.name, ["id", *INSTANCES.identity])) == [(True,)]


def _moment(text: str | None) -> datetime:
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return datetime.min
    return moment if moment.year in ORDINARY_YEARS else datetime.min
