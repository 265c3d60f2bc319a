"""The catalog role that may only SELECT."""

from elt.errors import LakehouseError, UsageError
from elt.postgres import Dsn, Session
from elt.sql import identifier
from publish.lake import NOTHING_PUBLISHED

_TABLES = r"from pg_class where relkind = 'r' and relname like 'ducklake\_%%'"
_WRITES = "INSERT, UPDATE, DELETE, TRUNCATE"


def create_role(admin: Dsn, reader: Dsn, timeout: float) -> None:
    """Create the role, or give it its present password. Either way it ends with SELECT on the catalog."""
    name = reader.params["user"]
    role = identifier(name)
    with Session(admin, "catalog", timeout, read_only=False) as session:
        names = "oid::regclass::text, relnamespace::regnamespace::text, relowner::regrole::text"
        tables = session.execute(f"select {names} {_TABLES}", ())
        if not tables:
            raise LakehouseError(NOTHING_PUBLISHED)
        [(database, allowed)] = session.execute(
            "select current_database(), rolsuper or rolcreaterole from pg_roles where rolname = current_user"
        )
        if not allowed:
            raise UsageError(
                f"The role in {admin.setting} may not create roles. Set "
                "LAKEHOUSE_METABASE_CATALOG_ADMIN_URL to one that may, or leave out --create-role."
            )
        exists = bool(session.execute("select from pg_roles where rolname = %s", (name,)))
        if exists:
            # Before its password is touched: it may be someone's.
            _refuse_a_writer(session, name)
        password = session.bind("%s", (reader.params["password"],))
        statements = [
            f"{'alter' if exists else 'create'} role {role} login password {password}",
            f"alter role {role} set default_transaction_read_only = on",
            f"grant connect on database {identifier(database)} to {role}",
            f"grant select on {', '.join(table for table, _, _ in tables)} to {role}",
        ]
        for schema, owner in {(schema, owner) for _, schema, owner in tables}:
            statements += [
                f"grant usage on schema {schema} to {role}",
                # A newer DuckLake may add tables to its catalog.
                f"alter default privileges for role {owner} in schema {schema} "
                f"grant select on tables to {role}",
            ]
        session.execute(";".join(statements))


def check_role(reader: Dsn, timeout: float) -> None:
    """Raise unless the role can read all of the catalog and write none of it."""
    name = reader.params["user"]
    with Session(reader, "catalog", timeout) as session:
        [(readable,)] = session.execute(f"select bool_and(has_table_privilege(oid, 'SELECT')) {_TABLES}", ())
        _refuse_a_writer(session, name)
    if readable is None:
        raise LakehouseError(NOTHING_PUBLISHED)
    if not readable:
        raise UsageError(f"The role {name} cannot read the lake's catalog. Run again with --create-role.")


def _refuse_a_writer(session: Session, name: str) -> None:
    # A role can become any role that it is a member of, whether or not it inherits from it.
    if session.execute(
        "select from pg_roles r where pg_has_role(%s, r.oid, 'MEMBER') "
        f"and (rolcreaterole or exists (select {_TABLES} and has_table_privilege(r.oid, oid, %s)))",
        (name, _WRITES),
    ):
        raise UsageError(
            f"The role {name} can write to the lake's catalog, so Metabase is not given it. "
            "Name a new role in LAKEHOUSE_METABASE_CATALOG_USER, and run again with --create-role."
        )
