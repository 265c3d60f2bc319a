"""What the source's tables look like now, and how that differs from the specs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from elt.errors import UsageError
from elt.postgres import Session
from elt.specs import INSTANCES, QUERIES, SPECS, TableSpec, Type

# pg_attribute, unlike information_schema, also lists the columns that the role may not read.
_COLUMNS = """
    select name, attname, format_type(atttypid, null)
    from unnest(%s::text[]) as name
    join pg_attribute on attrelid = to_regclass(name) and attnum > 0 and not attisdropped
    order by attnum
"""
# Row-level security hides nothing only if a policy shows the role every row, and no other restricts it.
_FILTERED = """
    select name from unnest(%s::text[]) as name, lateral (
        select bool_or(polpermissive and every_row) and bool_and(polpermissive or every_row) as shows_all
        from pg_policy, lateral (select pg_get_expr(polqual, polrelid) = 'true' as every_row) policy
        where polrelid = to_regclass(name) and polcmd in ('r', '*') and polqual is not null
            and exists (select from unnest(polroles) role where role = 0 or pg_has_role(role, 'usage'))
    ) policies
    where row_security_active(to_regclass(name)) and shows_all is not true
"""


@dataclass(frozen=True)
class Drift:
    broken: tuple[str, ...] = ()  # a phrase for each needed column that is missing or retyped
    new: tuple[str, ...] = ()  # columns that no spec knows


@dataclass(frozen=True)
class SourceTable:
    spec: TableSpec
    types: Mapping[str, str]  # empty if the source has no such table
    filtered: bool = False  # row-level security may hide some of its rows from our role

    def drift(self, seen_before: Collection[str]) -> Drift:
        """An absent table or optional column is drift only if the source has had it before."""
        if not self.types:
            return Drift(("the table is gone",) if seen_before else ())
        broken = []
        for column in self.spec.columns:
            found = self.types.get(column.name)
            if found is None and (not column.optional or column.name in seen_before):
                broken.append(f"{column.name} is missing")
            elif found is not None and found != column.type:
                broken.append(f"{column.name} is {found}, not {column.type}")
        known = (*self.spec.names, *self.spec.not_read)
        return Drift(tuple(broken), tuple(name for name in self.types if name not in known))


def inspect(session: Session) -> dict[str, SourceTable]:
    """Every spec's table, or an error if the database is not DBTower's."""
    types: dict[str, dict[str, str]] = {spec.name: {} for spec in SPECS}
    for table, column, type_ in session.execute(_COLUMNS, (list(types),)):
        types[table][column] = Type.TEXT if type_ == "character varying" else type_
    if not types[INSTANCES.name] and not types[QUERIES.name]:
        raise UsageError(
            f"The database at {session.dsn} is not DBTower's: it has no {INSTANCES.name} table. "
            f"Point {session.dsn.setting} at DBTower's own database, usually named dbtower."
        )
    filtered = {name for (name,) in session.execute(_FILTERED, (list(types),))}
    return {spec.name: SourceTable(spec, types[spec.name], spec.name in filtered) for spec in SPECS}
