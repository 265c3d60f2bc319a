"""The three database logins: their connections, versions and grants."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from elt.errors import UsageError
from elt.postgres import Dsn, Session
from gate.results import some_of
from lakehouse.doctor import grants, server
from lakehouse.doctor.diagnosis import Diagnosis, Status
from publish import writeback

# The lake's lock sets idle_session_timeout, which PostgreSQL 14 added.
OLDEST_POSTGRES = 14

_CATALOG_PRIVILEGES = "USAGE, CREATE"
_HIDDEN_SCHEMA = """
    select nspname from pg_class join pg_namespace n on n.oid = relnamespace
    where relname = %s and to_regclass(relname::text) is null and not has_schema_privilege(n.oid, 'usage')
"""
_REACHABLE_TABLES = """
    select relname::text from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'p') and not relispartition and nspname !~ '^(pg_|information_schema$)'
        and (has_table_privilege(c.oid, 'delete, truncate') or has_any_column_privilege(c.oid, %s))
    order by 1
"""


@dataclass(frozen=True)
class Login:
    subject: str
    session: Session
    role: str

    def diagnosis(self, status: Status, detail: str, *sql: str) -> Diagnosis:
        return Diagnosis(status, self.subject, detail, sql, str(self.session.dsn))

    def tables_it_may(self, privileges: str) -> list[str]:
        """The tables on which the role has one of the privileges, or may delete."""
        return [table for (table,) in self.session.execute(_REACHABLE_TABLES, (privileges,))]

    def hidden_schemas(self, table: str) -> list[str]:
        return [schema for (schema,) in self.session.execute(_HIDDEN_SCHEMA, (table,))]


def check_login(
    subject: str,
    dsn: Dsn,
    timeout: float,
    needs: Callable[[str, str], Sequence[str]],
    check: Callable[[Login], Iterable[Diagnosis]],
) -> Iterator[Diagnosis]:
    """`needs(role, database)` lists every grant. It is printed whole for a role that cannot connect."""
    if (major := server.major_version(dsn)) and major < OLDEST_POSTGRES:
        detail = f"PostgreSQL {major} at {dsn} is too old. Use {OLDEST_POSTGRES} or later."
        yield Diagnosis(Status.FAIL, subject, detail)
        return
    try:
        session = Session(dsn, f"{subject} database", timeout)
    except UsageError as error:
        yield Diagnosis(Status.FAIL, subject, str(error), _to_get_in(dsn, str(error), needs), str(dsn))
        return
    with session:
        [(role, version)] = session.execute("select current_user, current_setting('server_version_num')::int")
        login = Login(subject, session, role)
        yield login.diagnosis(Status.OK, f"PostgreSQL {version // 10000} at {dsn}, as {role}")
        yield from check(login)


def check_writer(login: Login) -> Iterator[Diagnosis]:
    table, role = writeback.TABLE, login.role
    if hidden := login.hidden_schemas(table):
        sql = (grants.to_use(role, hidden[0]), grants.to_write(role))
        yield login.diagnosis(Status.FAIL, f"{role} may not use the schema {hidden[0]}.", *sql)
        return
    writeback.require_table(login.session)
    missing = login.session.execute(
        "select privilege from unnest(%s) privilege where not has_table_privilege(%s, privilege)",
        (list(grants.WRITER_PRIVILEGES), table),
    )
    if missing:
        lacks = ", ".join(privilege for (privilege,) in missing)
        yield login.diagnosis(Status.FAIL, f"{role} lacks {lacks} on {table}.", grants.to_write(role))
    else:
        yield login.diagnosis(Status.OK, f"{role} may replace {table}")
    if others := [name for name in login.tables_it_may("select, insert, update") if name != table]:
        yield too_much(login, f"use {some(others)}")


def check_catalog(login: Login) -> Iterator[Diagnosis]:
    role, session = login.role, login.session
    allowed = "select has_schema_privilege('public', 'usage') and has_schema_privilege('public', 'create')"
    if session.execute(allowed) != [(True,)]:
        sql = grants.to_use(role, "public", _CATALOG_PRIVILEGES)
        yield login.diagnosis(Status.FAIL, f"{role} may not create DuckLake's tables.", sql)
    else:
        yield login.diagnosis(Status.OK, f"{role} may create DuckLake's tables")
    foreign = session.execute(
        "select tablename from pg_tables where schemaname = 'public' and tablename like 'ducklake%' "
        "and not pg_has_role(tableowner, 'usage') order by 1"
    )
    if foreign:
        sql_lines = (
            f"ALTER TABLE {grants.name(table)} OWNER TO {grants.name(role)};" for (table,) in foreign
        )
        yield login.diagnosis(
            Status.FAIL, f"DuckLake's tables belong to another role than {role}.", *sql_lines
        )


def catalog_needs(role: str, database: str) -> list[str]:
    return [grants.to_connect(role, database), grants.to_use(role, "public", _CATALOG_PRIVILEGES)]


def too_much(login: Login, what: str) -> Diagnosis:
    return login.diagnosis(
        Status.WARN, f"{login.role} may {what}, which it need not. RUNBOOK.md has a role that may not."
    )


def some(names: Sequence[str]) -> str:
    return some_of(names, shown=3)


def _to_get_in(dsn: Dsn, refusal: str, needs: Callable[[str, str], Sequence[str]]) -> tuple[str, ...]:
    role = dsn.params.get("user")
    if role is None:
        return ()
    database = dsn.params.get("dbname", role)
    if "permission denied for database" in refusal:
        return tuple(needs(role, database))
    # PostgreSQL gives the same error for an unknown role and for a wrong password.
    if "rejected the password" in refusal or f'role "{role}" does not exist' in refusal:
        return (
            f"-- Only if the role does not exist yet. Then give it its password with psql's \\password.\n"
            f"CREATE ROLE {grants.name(role)} LOGIN;",
            *needs(role, database),
        )
    return ()
