"""Which source columns a model's column is computed from, read from the compiled SQL.

It follows values. A column that only joins, groups or filters rows is not counted.
"""

from functools import cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, build_scope

from elt.errors import LakehouseError, first_line
from lakehouse.answers.explain.project import Project

# In place of a column's name: the value counts the table's rows.
ROWS = "*"
# A model or a source, and one of its columns.
Column = tuple[str, str]


class Tracer:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._scope = cache(self._parse)
        self._output = cache(self._trace_output)

    def trace(self, model: str, column: str) -> frozenset[Column]:
        """Every column on the way, those of the sources included."""
        if model in self.project.sources:
            return frozenset({(model, column)})
        return self._output(self._scope(model), column) | {(model, column)}

    def columns(self, name: str) -> list[str]:
        return self.project.sources.get(name) or _names(self._scope(name))

    def _parse(self, model: str) -> Scope:
        try:
            query = sqlglot.parse_one(self.project.models[model].sql, dialect="duckdb")
            assert isinstance(query, exp.Query)
            schema: dict[str, dict[str, dict[str, str]]] = {}
            for table in query.find_all(exp.Table):
                if table.db:
                    # From its second build on, an incremental model may read its own table.
                    names = query.named_selects if _name(table) == model else self.columns(_name(table))
                    columns = dict.fromkeys(names, "unknown")
                    schema.setdefault(table.db, {})[table.name] = columns
            scope = build_scope(qualify(query, dialect="duckdb", schema={"warehouse": schema}))
        except SqlglotError as error:
            raise LakehouseError(
                f"The SQL of {model} cannot be traced: {first_line(error)[:200]}. Leave out --column."
            ) from error
        assert scope
        return scope

    def _trace_output(self, scope: Scope, column: str) -> frozenset[Column]:
        query = scope.expression
        if isinstance(query, exp.SetOperation):
            return frozenset().union(
                *(self._branch(scope, side, column) for side in scope.set_operation_scopes)
            )
        if not isinstance(query, exp.Select):
            # VALUES, UNNEST or LATERAL: its columns all come from its arguments.
            inner = [self._output(each, column) for each in scope.subquery_scopes]
            return frozenset().union(*inner) if inner else self._value(scope.parent or scope, query)
        if column == ROWS:
            first = query.args.get("from_")
            return self._input(scope, first.alias_or_name, ROWS) if first else frozenset()
        return self._value(scope, query.selects[_names(scope).index(column)])

    def _branch(self, union: Scope, side: Scope, column: str) -> frozenset[Column]:
        if column != ROWS and not union.expression.args.get("by_name"):
            column = _names(side)[_names(union).index(column)]
        return self._output(side, column) if column in (ROWS, *_names(side)) else frozenset()

    def _value(self, scope: Scope, value: exp.Expr) -> frozenset[Column]:
        found: set[Column] = set()
        subqueries = {id(each.expression): each for each in scope.subquery_scopes}
        for node in value.walk(prune=lambda node: id(node) in subqueries):
            if inner := subqueries.get(id(node)):
                found.update(*(self._output(inner, name) for name in _names(inner)))
            elif isinstance(node, exp.Column) and node.table:
                found |= self._input(scope, node.table, node.name)
            elif isinstance(node, exp.Count) and isinstance(node.this, exp.Star):
                found |= self._output(scope, ROWS)
            elif isinstance(node, exp.Window) and node.alias:
                for named in scope.expression.args.get("windows") or ():
                    if named.name == node.alias:
                        found |= self._value(scope, named)
        return frozenset(found)

    def _input(self, scope: Scope, alias: str, column: str) -> frozenset[Column]:
        source = scope.sources.get(alias)
        if source is None and scope.parent:
            return self._input(scope.parent, alias, column)
        if isinstance(source, Scope):
            return self._output(source, column)
        if isinstance(source, exp.Table) and source.db:
            return self.trace(_name(source), column)
        return frozenset()


def _name(table: exp.Table) -> str:
    return table.name if table.db == "main" else f"{table.db}.{table.name}"


def _names(scope: Scope) -> list[str]:
    if scope.expression.args.get("by_name"):
        return list(dict.fromkeys(name for side in scope.set_operation_scopes for name in _names(side)))
    query = scope.expression
    return list(scope.outer_columns or (query.named_selects if isinstance(query, exp.Selectable) else ()))
