"""What the reader finds in DBTower's database: the tables, its grants on them, and their indexes."""

from collections.abc import Iterator, Sequence

from elt.source.schema import SourceTable, inspect
from elt.specs import INSTANCES, SPECS, Kind, TableSpec
from lakehouse.doctor import grants
from lakehouse.doctor.databases import Login, some, too_much
from lakehouse.doctor.diagnosis import Diagnosis, Status

_DENIED_COLUMNS = (
    "select name from unnest(%s::text[]) name where not has_column_privilege(%s, name, 'select')"
)
_INDEXES = """
    select array(select pg_get_indexdef(indexrelid, place, false) from generate_series(1, indnkeyatts) place)
    from pg_index join pg_class on pg_class.oid = indexrelid join pg_am on pg_am.oid = relam
    where indrelid = %s::regclass and indisvalid and indpred is null and amname = 'btree'
"""
# No further policy can undo one of these.
_RESTRICTIVE_POLICIES = "select 1 from pg_policy where polrelid = any(%s::regclass[]) and not polpermissive"
_CREDENTIALS = """
    select relname || '.' || attname from pg_class c join pg_attribute on attrelid = c.oid
    where relkind = 'r' and pg_table_is_visible(c.oid) and attnum > 0 and not attisdropped
        and (relname = 'database_instance' and attname in ('username', 'password')
            or relname ~ '^(platform_user|platform_setting|oauth_|spring_session)')
        and has_column_privilege(c.oid, attnum, 'select')
    order by 1
"""


def check_source(login: Login) -> Iterator[Diagnosis]:
    if hidden := login.hidden_schemas(INSTANCES.name):
        sql = (grants.to_use(login.role, hidden[0]), *(grants.to_read(login.role, s, s.names) for s in SPECS))
        yield login.diagnosis(Status.FAIL, f"{login.role} may not use the schema {hidden[0]}.", *sql)
        return
    tables = list(inspect(login.session).values())
    present = [table for table in tables if table.types]
    yield from _columns(login, tables)
    yield from _grants(login, present)
    if filtered := [table.spec.name for table in present if table.filtered]:
        yield _row_security(login, filtered)
    yield _indexes(login, [table.spec for table in present if not table.drift(()).broken])
    if writable := login.tables_it_may("insert, update"):
        yield too_much(login, f"write to {some(writable)}")
    if credentials := login.session.execute(_CREDENTIALS):
        yield too_much(login, f"read credentials in {some([column for (column,) in credentials])}")


def _columns(login: Login, tables: Sequence[SourceTable]) -> Iterator[Diagnosis]:
    drifts = {table.spec.name: table.drift(()) for table in tables}
    if broken := [f"{name}.{phrase}" for name, drift in drifts.items() for phrase in drift.broken]:
        advice = "The gate will hold such days: upgrade dbtower-lakehouse."
        yield login.diagnosis(Status.FAIL, f"DBTower's schema has changed: {some(broken)}. {advice}")
    else:
        yield login.diagnosis(Status.OK, "the columns are those of a DBTower that this release reads")
    if absent := [table.spec.name for table in tables if not table.types]:
        yield login.diagnosis(
            Status.WARN, f"This DBTower has no {some(absent)}: what needs them stays empty."
        )
    if new := [f"{name}.{column}" for name, drift in drifts.items() for column in drift.new]:
        yield login.diagnosis(Status.WARN, f"This release does not archive {some(new)}.")


def _grants(login: Login, tables: Sequence[SourceTable]) -> Iterator[Diagnosis]:
    denied = [
        table
        for table in tables
        if login.session.execute(
            _DENIED_COLUMNS, ([name for name in table.spec.names if name in table.types], table.spec.name)
        )
    ]
    if denied:
        sql = (grants.to_read(login.role, table.spec, table.types) for table in denied)
        names = some([table.spec.name for table in denied])
        yield login.diagnosis(Status.FAIL, f"{login.role} may not read {names}.", *sql)
    else:
        yield login.diagnosis(Status.OK, f"{login.role} may read all {len(tables)} tables")


def _row_security(login: Login, tables: Sequence[str]) -> Diagnosis:
    detail = f"Row-level security may hide rows of {some(tables)} from {login.role}."
    role = grants.name(login.role)
    if login.session.execute(_RESTRICTIVE_POLICIES, (list(tables),)):
        return login.diagnosis(Status.FAIL, detail, f"ALTER ROLE {role} BYPASSRLS;")
    policy = grants.name(f"all_rows_for_{login.role}")
    sql = (f"CREATE POLICY {policy} ON {table} FOR SELECT TO {role} USING (true);" for table in tables)
    return login.diagnosis(Status.FAIL, detail, *sql)


def _indexes(login: Login, specs: Sequence[TableSpec]) -> Diagnosis:
    missing = [spec for spec in specs if spec.kind is Kind.APPEND_ONLY and not _is_indexed(login, spec)]
    if not missing:
        return login.diagnosis(Status.OK, "the indexes that the offload reads along are there")
    names = some([spec.name for spec in missing])
    detail = f"No index leads with the instance and the time on {names}, so each read would scan it all."
    return login.diagnosis(Status.FAIL, detail, *(_to_index(login, spec) for spec in missing))


def _is_indexed(login: Login, spec: TableSpec) -> bool:
    # Pruned by count, an instance has few rows, and DBTower's own index leads with it alone.
    wanted = ["instance_id"] if spec.pruned_by_count else ["instance_id", spec.time_column]
    indexes = login.session.execute(_INDEXES, (spec.name,))
    return any(columns[: len(wanted)] == wanted for (columns,) in indexes)


def _to_index(login: Login, spec: TableSpec) -> str:
    on = f"ON {spec.name} (instance_id, {spec.time_column});"
    kind = login.session.execute("select relkind from pg_class where oid = %s::regclass", (spec.name,))
    if kind == [("p",)]:
        return f"-- This blocks DBTower's writes to the table until it is built.\nCREATE INDEX {on}"
    return f"CREATE INDEX CONCURRENTLY {on}"
