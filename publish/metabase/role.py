"""The catalog role that may only SELECT."""

from contextlib import ExitStack
from dataclasses import replace

from elt.errors import LakehouseError, UsageError
from elt.postgres import Dsn, Session
from elt.sql import identifier
from publish.lake import NOTHING_PUBLISHED

_TABLES = r"from pg_class where relkind = 'r' and relname like 'ducklake\_%%'"
_WRITES = "INSERT, UPDATE, DELETE, TRUNCATE"


def create_role(admin: Dsn, reader: Dsn, timeout: float, owner: Dsn | None = None) -> None:
    """Create the role, or give it its present password. Either way it ends with SELECT on the catalog.

    `admin` may create roles. Unless it is a superuser, which on RDS nobody is, it cannot grant rights on
    another role's tables. Those grants are made by `owner`, the login that the pipeline publishes with.
    """
    name = reader.params["user"]
    with ExitStack() as sessions:

        def open_session(dsn: Dsn) -> Session:
            return sessions.enter_context(Session(dsn, "catalog", timeout, read_only=False))

        in_catalog = [open_session(owner)] if owner else []
        try:
            creator = open_session(admin)
            in_catalog.append(creator)
        except UsageError as error:
            if not owner or "permission denied for database" not in str(error):
                raise
            # Roles belong to the whole server, so any database will do.
            creator = open_session(replace(admin, params={**admin.params, "dbname": "postgres"}))
        grants = _grants(in_catalog[0], identifier(name))
        if in_catalog[0].execute("select from pg_roles where rolname = %s", (name,)):
            # Before its password is changed: the role may be someone else's.
            _refuse_a_writer(in_catalog[0], name)
        _save_login(creator, name, reader.params["password"])
        for statement, may_grant in grants:
            # If neither may, PUBLIC may already have the right. `check_role` tells.
            if grantor := next((s for s in in_catalog if s.execute(f"select where {may_grant}")), None):
                grantor.execute(statement)


def _save_login(creator: Session, name: str, password: str) -> None:
    if not creator.execute(
        "select from pg_roles where rolname = current_user and (rolsuper or rolcreaterole)"
    ):
        raise UsageError(
            f"The role in {creator.dsn.setting} may not create roles. Set "
            "LAKEHOUSE_METABASE_CATALOG_ADMIN_URL to one that may, or leave out --create-role."
        )
    verb = "alter" if creator.execute("select from pg_roles where rolname = %s", (name,)) else "create"
    creator.execute(
        f"{verb} role {identifier(name)} login password {creator.bind('%s', (password,))}; "
        f"alter role {identifier(name)} set default_transaction_read_only = on"
    )


def _grants(session: Session, role: str) -> list[tuple[str, str]]:
    """Each grant that the role needs, with the condition under which a session may make it."""
    owned = session.execute(
        "select relnamespace, relnamespace::regnamespace::text, relowner, relowner::regrole::text, "
        f"array_agg(quote_ident(relname)) {_TABLES} group by relnamespace, relowner",
        (),
    )
    if not owned:
        raise LakehouseError(NOTHING_PUBLISHED)
    [(database,)] = session.execute("select current_database()")
    grants = [
        (
            f"grant connect on database {identifier(database)} to {role}",
            "has_database_privilege(current_database(), 'connect with grant option')",
        )
    ]
    for schema_id, schema, owner_id, owner, tables in owned:
        is_owner = f"pg_has_role({owner_id}::oid, 'usage')"
        grants += [
            (
                f"grant usage on schema {schema} to {role}",
                f"has_schema_privilege({schema_id}::oid, 'usage with grant option')",
            ),
            (f"grant select on {', '.join(f'{schema}.{table}' for table in tables)} to {role}", is_owner),
            # A newer DuckLake may add tables to its catalog.
            (
                f"alter default privileges for role {owner} in schema {schema} "
                f"grant select on tables to {role}",
                is_owner,
            ),
        ]
    return grants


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
